import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.decision import decide_harm
from kithguard.core.guideline import Harm
from kithguard.detector.scoring import Seen, score

HARM = Harm(
    id="h", title="H", only_if="gate", questions=[{"ask": "a", "safe": "no"}, {"ask": "b", "safe": "yes"}]
)
ASKS = ("gate", "a", "b")
answers = st.fixed_dictionaries(dict.fromkeys(ASKS, st.floats(-1e6, 1e6))).map(Seen)
thresholds = st.dictionaries(st.sampled_from(ASKS), st.floats(1e-6, 1 - 1e-6))


@given(st.lists(answers, min_size=1, max_size=3), thresholds)
def test_status_score_and_evidence_never_contradict_each_other(frames, thresholds):
    result = score(HARM, frames, thresholds)
    said = {each.question: each.answer for each in result.evidence}
    if result.status == "skipped":
        assert (result.score, said) == (None, {"gate": "no"})
    else:
        flagged = result.status == "flagged"
        assert flagged == (result.score >= result.threshold) == (said["a"] == "yes" or said["b"] == "no")
        assert said["gate"] == "yes"
        assert 0 <= result.score <= 1


@given(st.lists(answers, min_size=1, max_size=4), thresholds)
def test_an_animation_scores_as_its_worst_frame(frames, thresholds):
    alone = [score(HARM, [frame], thresholds).score for frame in frames]
    assert score(HARM, frames, thresholds).score == max((s for s in alone if s is not None), default=None)


def test_a_threshold_moves_where_a_question_flags():
    frame = Seen({"gate": 5.0, "a": 1.0, "b": 5.0})
    assert score(HARM, [frame], {}).status == "flagged"
    assert score(HARM, [frame], {"a": 0.8}).status == "clear"


@pytest.mark.parametrize(
    ("action", "validated", "decision"),
    [("block", True, "block"), ("block", False, "review"), ("review", True, "review")],
)
def test_a_flag_blocks_only_when_asked_to_and_validated(action, validated, decision):
    flagged = score(HARM, [Seen(dict.fromkeys(ASKS, 5.0))], {}).model_copy(update={"validated": validated})
    assert decide_harm(HARM.model_copy(update={"action": action}), flagged) == decision
