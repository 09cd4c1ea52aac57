"""A report in plain sentences, for the top of the page and for the terminal."""

from collections.abc import Iterator, Sequence

from kithguard.insights.agreement import Agreement, HarmAgreement
from kithguard.insights.comments import Comments
from kithguard.insights.foundations import InTexts
from kithguard.insights.perspectives import GroupView, Perspectives
from kithguard.insights.report import Report
from kithguard.insights.suggestions import (
    RELIABLE_ALPHA,
    TENTATIVE_ALPHA,
    DetectorDifference,
    Disputed,
)

_WEAK_ALPHA = 0.4
_NOTICEABLE_GAP = 0.05


def findings(report: Report) -> Iterator[str]:
    if report.agreement:
        yield from _agreement(report.agreement, report.suggestions.disputed or [])
    if report.perspectives:
        yield gap_in_words(report.perspectives)
        yield from (group_in_words(view) for view in report.perspectives.groups if _stands_out(view, report))
    if report.comments:
        yield from _comments(report.comments)
    if differing := report.suggestions.detector:
        yield f"The detector often differs from the raters on {_titles(differing)}."
    if uncovered := [theme for theme in report.suggestions.themes or () if not theme.covered_by]:
        yield f"Comments raise {counted(len(uncovered), 'recurring theme')} that no harm covers."


def strength(alpha: float | None) -> str:
    if alpha is None:
        return "too few to tell"
    bounds = {"strong": RELIABLE_ALPHA, "fair": TENTATIVE_ALPHA, "weak": _WEAK_ALPHA}
    return next((word for word, bound in bounds.items() if alpha >= bound), "very weak")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def gap_in_words(views: Perspectives) -> str:
    gap = views.gap or 0
    if abs(gap) < _NOTICEABLE_GAP:
        return "Raters find images about as harmful to others as to themselves."
    more = "more" if gap > 0 else "less"
    return f"Raters find images {more} harmful to others than to themselves, by {abs(gap):.2f} points."


def group_in_words(view: GroupView) -> str:
    difference, again = view.all_images.difference or 0, view.without_depicting_images
    sentence = (
        f"For raters in the group “{view.title}”, that gap is {abs(difference):.2f} points "
        f"{'higher' if difference > 0 else 'lower'} than for the others, which is unlikely to be chance."
    )
    if again is None:
        return sentence
    holds = again.significant and (again.difference or 0) * difference > 0
    return (
        f"{sentence} Without the images that depict them, it {'remains' if holds else 'is no longer clear'}."
    )


def effects_in_words(texts: InTexts, where: str) -> Iterator[str]:
    outcomes = {
        "on_harm": {1: "more harm being found", -1: "less harm being found"},
        "on_agreement": {1: "more agreement between raters", -1: "less agreement between raters"},
    }
    for outcome, directions in outcomes.items():
        effects = {name: getattr(each, outcome) for name, each in texts.by_foundation.items()}
        for sign, change in directions.items():
            names = [name for name, e in effects.items() if e and e.significant and e.coefficient * sign > 0]
            if names:
                yield f"{where} that touch on {listed(names)} go with {change}."


def no_effect_in_words(texts: InTexts, where: str) -> str:
    effects = texts.by_foundation.values()
    outcomes = {
        "harm": any(each.on_harm for each in effects),
        "agreement": any(each.on_agreement for each in effects),
    }
    if tested := [outcome for outcome, was_tested in outcomes.items() if was_tested]:
        return f"No concern in the {where} clearly goes with {' or with '.join(tested)}."
    return f"The {where} are too few, or too alike, to test whether a concern goes with harm or agreement."


def _agreement(agreement: Agreement, disputed: Sequence[Disputed]) -> Iterator[str]:
    overall, harms = agreement.overall, [harm for harm in agreement.by_harm.values() if not harm.other]
    if overall and overall.share_marked:
        most = max(harms, key=lambda harm: harm.share_marked or 0) if len(harms) > 1 else None
        commonest = f", most often “{most.title}”" if most and most.share_marked else ""
        yield f"{overall.share_marked:.0%} of ratings find harm{commonest}."
    if overall and overall.alpha is not None:
        yield (
            f"Agreement on whether an image is harmful at all is {strength(overall.alpha)}: raters were "
            f"unanimous on {1 - overall.split / overall.images:.0%} of the images that they shared."
        )
    if strong := [harm for harm in harms if strength(harm.alpha) == "strong"]:
        yield f"Raters agree well on {_titles(strong)}."
    if disputed:
        yield f"Raters dispute {_titles(disputed)}, so the wording there may need work."
    for harm in agreement.by_harm.values():
        if harm.other and (images := harm.split + harm.unanimous):
            yield f"In {counted(images, 'image')}, a rater saw a harm that no label fits."


def _comments(comments: Comments) -> Iterator[str]:
    if felt := {name: each.ratings for name, each in (comments.emotions or {}).items() if each.ratings}:
        first = max(felt, key=felt.__getitem__)
        yield f"The feeling that raters express most is {first}, in {counted(felt[first], 'rating')}."
    moral = comments.moral_foundations
    if moral and (texts := moral.in_comments) and texts.share_with_any:
        most = max(texts.by_foundation, key=lambda name: texts.by_foundation[name].texts)
        share = f"{texts.share_with_any:.0%}"
        yield f"{share} of comments raise a moral concern, most often {most} (model-labelled)."


def _stands_out(view: GroupView, report: Report) -> bool:
    """Of two groups that are each other's rest, one says it all."""
    views = report.perspectives.groups if report.perspectives else []
    mirror = view.all_images.model_copy(update={"difference": -(view.all_images.difference or 0)})
    said = any(earlier.all_images == mirror for earlier in views[: views.index(view)])
    return view.all_images.significant and not said


def _titles(found: Sequence[Disputed | DetectorDifference | HarmAgreement]) -> str:
    return listed([f"“{each.title}”" for each in found])
