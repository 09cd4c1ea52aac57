"""Which columns of a ratings file hold what, and the default autorater. Quick to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kithguard.core.settings import setting

DEFAULT_AUTORATER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class ColumnSettings:
    item: str | None = setting(None, "The column that names the image.")
    rater: str | None = setting(None, "The column that names who rated it.")
    label: Sequence[str] = setting((), "The column of harms, or each yes/no column of one harm. Repeatable.")
    harm_self: str | None = setting(None, "The column that scores harm to the rater.")
    harm_others: str | None = setting(None, "The column that scores harm to others.")
    rater_group: Sequence[str] = setting((), "A column of groups that raters are in. Repeatable.")
    depicts: str | None = setting(None, "The column of groups that the image shows.")
    prompt: str | None = setting(None, "The column of prompts.")
    comment: str | None = setting(None, "The column of raters' comments.")
    flagged: str | None = setting(None, "The column of harms that the detector flagged.")
    repeats: Literal["first", "last"] | None = setting(None, "Which to keep if a rater rates an image twice.")
