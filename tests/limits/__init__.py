"""Each published limit, just under and just over, against a server with capped memory and time."""
