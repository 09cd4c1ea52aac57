"""The plots of the insights report."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from kithguard.insights.agreement import Agreement, CrowdTruth
from kithguard.insights.comments import Commenting, Mentions
from kithguard.insights.findings import strength
from kithguard.insights.foundations import FOUNDATIONS, InTexts, MoralFoundations
from kithguard.insights.perspectives import Perspectives
from kithguard.reports import plots

_MOST_ROWS = 25


def alpha_by_harm(agreement: Agreement) -> Markup:
    harms = [harm for harm in agreement.by_harm.values() if harm.alpha is not None]
    harms = sorted(harms, key=lambda harm: -(harm.alpha or 0))[-_MOST_ROWS:]
    if not harms:
        return Markup()
    alphas = [harm.alpha or 0 for harm in harms]
    return plots.bars(
        "How well raters agree on each harm",
        [f"{harm.title} ({strength(harm.alpha)})" for harm in harms],
        {"Agreement (0 is chance, 1 is perfect)": alphas},
        heading="Harm",
        span=(min(alphas) - 0.15 if min(alphas) < 0 else 0, 1.09),
    )


def unit_quality(crowd: CrowdTruth) -> Markup:
    scores = [score for score in crowd.unit_quality.values() if score is not None]
    names = ["0 to 0.2 (split)", "0.2 to 0.4", "0.4 to 0.6", "0.6 to 0.8", "0.8 to 1 (clear)"]
    counts = np.histogram(scores, len(names), (0, 1))[0].tolist()
    heading = "How closely its raters' labels match"
    return plots.columns("How clear-cut the images are", names, counts, heading=heading, measure="Images")


def raters_by_gap(views: Perspectives) -> Markup:
    return _shares("Where raters see more harm", views.raters_by_gap, "They see", "Share of raters")


def scores_by_group(views: Perspectives) -> Markup:
    return plots.bars(
        "Average score in each group",
        [view.title for view in views.groups],
        {
            "Harm to self": [view.harm_self for view in views.groups],
            "Harm to others": [view.harm_others for view in views.groups],
        },
        heading="Group",
    )


def raters_by_comments(commenting: Commenting) -> Markup:
    names, counts = zip(*commenting.raters_by_comments.items(), strict=True)
    return plots.columns("How much raters write", names, counts, heading="Comments written", measure="Raters")


def commenting_by_harm(commenting: Commenting, titles: Mapping[str, str]) -> Markup:
    shares = {titles[harm]: share for harm, share in commenting.by_harm.items() if share is not None}
    return _shares("When raters comment", shares, "The rating names", "Ratings with a comment")


def emotions(found: Mapping[str, Mentions]) -> Markup:
    names = sorted(found, key=lambda name: -found[name].ratings)
    counts = {"Ratings": [found[name].ratings for name in names]}
    titles = [name.capitalize() for name in names]
    return plots.bars("Feelings that raters express", titles, counts, heading="Feeling", style=",.0f")


def foundation_shares(moral: MoralFoundations) -> Markup:
    places = {"Share of comments": moral.in_comments, "Share of prompts": moral.in_prompts}
    series = {
        name: [each.share for each in texts.by_foundation.values()] for name, texts in places.items() if texts
    }
    names = [name.capitalize() for name in FOUNDATIONS]
    return plots.bars(
        "How often each concern comes up (model-labelled)", names, series, heading="Concern", style=".1%"
    )


def foundation_effects(texts: InTexts, outcome: str, title: str, measure: str) -> Markup:
    effects = {name.capitalize(): getattr(each, outcome) for name, each in texts.by_foundation.items()}
    estimates = [plots.Estimate(name, e.coefficient, e.low, e.high) for name, e in effects.items() if e]
    if not estimates:
        return Markup()
    return plots.intervals(title, estimates, heading="Concern", measure=measure, style="+.2f", reference=0)


def _shares(title: str, shares: Mapping[str, float], heading: str, measure: str) -> Markup:
    names = [name[:1].upper() + name[1:] for name in shares][:_MOST_ROWS]
    values = {measure: list(shares.values())[:_MOST_ROWS]}
    return plots.bars(title, names, values, heading=heading, style=".0%") if names else Markup()
