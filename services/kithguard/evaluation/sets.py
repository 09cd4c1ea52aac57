"""Which images a run tests and trains on, and the checks that keep the two apart."""

from collections.abc import Iterable, Sequence

from kithguard.core.errors import InvalidRequest
from kithguard.core.guideline import Guideline
from kithguard.core.picture import Tile
from kithguard.core.published import Published
from kithguard.core.trained import image_mark
from kithguard.datasets.cases import Case, for_fitting
from kithguard.engines.chat.base import first_frame
from kithguard.evaluation.methods.base import Task, relabelled, with_harms

_NAMED = 5
_TILE = Tile(64)
_QWEN_STEP = 28


def for_testing(cases: Sequence[Case]) -> list[Case]:
    """The test split or, in a set that has none, the images that are in no split."""
    return [case for case in cases if case.split == "test"] or [case for case in cases if not case.split]


def task_of(guideline: Guideline, cases: Sequence[Case], train: Sequence[Case] | None, seed: int) -> Task:
    """A flag for a harm that nobody judged is neither right nor wrong, so methods get only the others."""
    test = [case for case in for_testing(cases) if case.labels]
    if not test:
        raise InvalidRequest("No labelled image is left to test on. Give some rows the split test.")
    if train is None:
        train = [case for case in cases if case.split in ("train", "val")]
    judged = with_harms(guideline, {harm for case in test for harm in case.labels})
    learned = [case for case in relabelled(for_fitting(train), judged) if case.labels]
    _refuse_copies(test, learned)
    return Task(guideline=judged, taught=judged, test=test, train=learned, seed=seed)


def refuse_fitted(test: Sequence[Case], published: Published) -> None:
    """By the file, or by the pixels that the model saw. Its tile was square, or shaped as Qwen's are."""
    detectors = [detector for detector in published.trained.harms.values() if detector.fitted_on]
    marks = {mark for detector in detectors for mark in detector.fitted_on}
    tiles = {Tile(detector.basis.side, step) for detector in detectors for step in (None, _QWEN_STEP)}

    def is_marked(case: Case) -> bool:
        hashes = (case.sha256, *(first_frame(case, tile).digest for tile in tiles))
        return not marks.isdisjoint(map(image_mark, hashes))

    seen = [case.name for case in test if is_marked(case)]
    _refuse(seen, f"Version {published.version} of {published.guideline.id} was trained on")


def _refuse_copies(test: Sequence[Case], train: Sequence[Case]) -> None:
    """By their pixels, as a copy may have been saved again in another format or without its metadata."""
    if train:
        names = {first_frame(case, _TILE).digest: case.name for case in train}
        twins = ((case.name, names.get(first_frame(case, _TILE).digest)) for case in test)
        _refuse((a if a == b else f"{a} (as {b})" for a, b in twins if b), "The training set holds")


def _refuse(names: Iterable[str], who: str) -> None:
    if seen := list(names):
        listed = ", ".join(seen[:_NAMED]) + (", …" if len(seen) > _NAMED else "")
        raise InvalidRequest(
            f"{who} {len(seen):,} of the test images: {listed}. They would flatter the result. "
            "Test on other images; `kithguard data split` divides a set."
        )
