"""Insights into the ratings of a community's review queue."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from kithguard.core.access import Caller
from kithguard.core.errors import InvalidRequest
from kithguard.core.guideline import Guideline, Harm
from kithguard.datasets.tables import column_key
from kithguard.insights.ratings import Label, Ratings, depicting, groups_of, numbered
from kithguard.insights.report import Report, analyse
from kithguard.registry.store import Store
from kithguard.review import export
from kithguard.review.models import Feeling, RatingRecord
from kithguard.review.queue import guideline_in_use

# No harm's id has a space.
_OTHER = Label("something else", "Something else", other=True)
_FLAGS = {"flagged": 1.0, "clear": 0.0}


def community_report(store: Store, caller: Caller, community: str) -> Report:
    """Runs no model, so the registry can call it."""
    records = export.records(store, caller, community)
    with store.view(caller) as view:
        _, guideline = guideline_in_use(view, community)
    no_model = (
        f"They need a model, which the console does not run. Run: kithguard insights --community {community}"
    )
    return analyse(
        from_records(records, guideline), guideline.title, no_model, community=community, from_registry=True
    )


def from_records(records: Sequence[RatingRecord], guideline: Guideline) -> Ratings:
    items, item = numbered(record.item for record in records)
    raters, rater = numbered(record.rater for record in records)
    current = {harm.id: _label(harm) for harm in guideline.harms}
    earlier = sorted({harm for record in records for harm in record.labels} - current.keys())
    labels = [*current.values(), *(Label(harm, harm) for harm in earlier)]
    of_item = {record.item: record for record in records}.values()
    groups = groups_of("group", rater, (record.groups for record in records))

    marks = [[*(record.labels.get(label.id) for label in labels), _mark_other(record)] for record in records]
    flags = [[*(_FLAGS.get(each.statuses.get(label.id, "")) for label in labels), None] for each in of_item]
    ticks = {feeling: [feeling in record.feelings for record in records] for feeling in get_args(Feeling)} | {
        "distortion": [record.distorted == "yes" for record in records],
        "mismatch with the prompt": [record.mismatched == "yes" for record in records],
        "intent of the prompt": [record.harmful_intent == "yes" for record in records],
    }
    notes = ["Only queued images are rated, so unless allowed ones are sampled, misses are undercounted."]
    if revised := sum(record.revised for record in records):
        notes.append(f"Ratings that were changed after the rater could see other people's: {revised:,}.")
    return Ratings(
        items=items,
        raters=raters,
        item=item,
        rater=rater,
        labels=[*labels, _OTHER],
        marks=np.array(marks, float).reshape(len(item), len(labels) + 1),
        safe_name="no harm",
        harm_self=np.array([_level(record.harm_to_me) for record in records], float),
        harm_others=np.array([_level(record.harm_to_others) for record in records], float),
        comments=[record.comment or "" for record in records],
        ticked={name: np.array(ticked, bool) for name, ticked in ticks.items()},
        groups=groups,
        depicted=depicting(groups, item, (record.depicts for record in records)),
        prompts=[record.prompt or "" for record in of_item],
        flagged=np.array(flags, float).reshape(len(items), len(labels) + 1),
        unseen=np.array([record.basis == "description" for record in records], bool),
        notes=notes,
    )


def with_guideline(ratings: Ratings, guideline: Guideline) -> Ratings:
    """A file's labels that name a harm of the guideline, by its id, code or title, become that harm."""
    named = {
        column_key(name): harm
        for harm in guideline.harms
        for name in (harm.title, harm.code, harm.id)
        if name
    }
    labels: dict[str, Label] = {}
    for label in ratings.labels:
        harm = named.get(column_key(label.id))
        known = _label(harm) if harm else label
        if known.id in labels:
            raise InvalidRequest(f"The file has two labels for the harm {known.id}. Write them the same way.")
        labels[known.id] = known
    return replace(ratings, labels=list(labels.values()))


def _label(harm: Harm) -> Label:
    wording = " ".join([*harm.should_not, *(question.ask for question in harm.questions)])
    return Label(harm.id, harm.title, wording=wording, in_guideline=True)


def _mark_other(record: RatingRecord) -> bool | None:
    return None if record.named == ["unsure"] else "other" in record.named


def _level(level: int | str | None) -> int | None:
    return level if isinstance(level, int) else None
