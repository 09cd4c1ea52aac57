"""The review queue, its ratings, and what becomes of them.

`moderations` is the sender's side: add, show and erase. `queue`, `ratings`, `keeping` and `export` are a
community's. `upkeep` runs `retention` and `delivery` beside a registry. `models`, `desk` and `remote` import
no database code, so a gateway can use them.
"""
