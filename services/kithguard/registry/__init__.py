"""Versions, approval, tokens, examples and audit. It stores, and never runs a model.

A process opens `service.Registry`, serves `api.routes` and `rpc.add_watch_service`, and follows it with
`watch.watch`, or with `remote.remote_watch` from elsewhere. `database.migrate` only migrates.
"""
