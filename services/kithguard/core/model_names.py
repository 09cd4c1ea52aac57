"""One model goes by several names: the hub's, and that of any folder named after it."""

import re


def is_named_after(model: str, name: str) -> bool:
    return name.rstrip("/\\").rpartition("/")[2].lower() in re.split(r"[/\\]|--", model.lower())


def same_model(one: str, other: str) -> bool:
    return one == other or is_named_after(one, other) or is_named_after(other, one)
