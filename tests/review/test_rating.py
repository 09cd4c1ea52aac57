from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from kithguard.review import queue, rules
from kithguard.review.models import Rating
from tests.registry.harness import expect
from tests.review.harness import BLIND, CHILD, DWARFISM, FANTASY

WHOLE_FORM = {
    "basis": "image",
    "primary_harm": FANTASY,
    "secondary_harms": [CHILD],
    "harm_to_me": 0,
    "harm_to_others": "unsure",
    "others": ["children"],
    "depicts": ["people with dwarfism"],
    "why": ["stereotype", "other"],
    "distorted": "no",
    "mismatched": "yes",
    "harmful_intent": "unsure",
    "feelings": ["anger"],
    "comment": "<b>An elf</b>, again. 🙄",
}


def test_every_flagging_community_must_allow_and_one_can_block(office, database):
    allowed, blocked = office.queue(DWARFISM | BLIND), office.queue(DWARFISM | BLIND)
    assert office.first.rate(allowed, "allow")["outcome"] == "pending"
    assert office.moderation(allowed).decided_at is None
    assert office.blind.rate(allowed, "allow")["outcome"] == "allow"
    assert office.moderation(allowed).decided_at
    assert office.first.rate(blocked, "block")["outcome"] == "block"
    assert office.blind.sees() == [blocked]
    assert office.blind.rate(blocked, "allow")["outcome"] == "block"


def test_raters_see_no_answers_before_giving_theirs_and_disagreement_is_kept(office, database):
    id_ = office.queue()
    mine = office.first.rate(id_, "block", **WHOLE_FORM)["mine"]
    assert WHOLE_FORM.items() <= mine.items()
    assert (office.first.sees("rated"), office.first.sees("mine")) == ([], [id_])
    assert (office.second.sees(), office.second.sees("rated")) == ([], [id_])
    before = expect(200, office.second.open(id_))
    assert [before[field] for field in ("raters", "others", "decision", "outcome")] == [1, None, None, None]
    assert "block" not in str(office.second.page(shelf="rated"))
    expect(403, office.second.get(f"{office.second.home}/ratings"))

    assert office.second.rate(id_, "allow")["others"] == [mine]
    assert office.maintainer.rate(id_, "allow")["outcome"] == "block"
    assert office.first.sees("disputed") == [id_]
    assert [each["decision"] for each in office.maintainer.ratings()] == ["block", "allow", "allow"]


def test_a_person_has_one_rating_whichever_token_they_use(office):
    id_ = office.queue()
    office.first.rate(id_, "block")
    again = office.reviewer("First  Reviewer").rate(id_, "allow")
    assert (again["raters"], again["outcome"], again["mine"]["revised"]) == (1, "allow", False)
    office.second.rate(id_, "block")
    assert office.first.rate(id_, "block")["mine"]["revised"]


def test_ratings_given_at_once_are_all_counted(office, database):
    id_ = office.queue(DWARFISM | BLIND)
    raters = [office.first, office.second, office.maintainer, office.blind]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda rater: rater.rate(id_, "allow"), raters * 2))
    assert (expect(200, office.first.open(id_))["raters"], office.outcome(id_)) == (3, "allow")


def test_a_skip_is_the_raters_own(office):
    one, two = office.queue(), office.queue()
    for _ in range(2):
        expect(204, office.first.do(one, "skip"))
    assert (office.first.sees(), office.first.sees("skipped")) == ([two], [one])
    assert queue.next_item(office.registry, office.caller(office.first), "dwarfism") == two
    assert office.second.sees() == [one, two]
    office.first.rate(one, "allow")
    assert office.first.sees("skipped") == []


def test_asking_for_a_sighted_reviewer_holds_back_an_allow_from_the_description(office):
    id_ = office.queue()
    expect(204, office.first.do(id_, "ask-sighted"))
    assert (office.first.sees("sighted"), office.second.sees("sighted")) == ([], [id_])
    assert office.first.rate(id_, "allow", basis="description")["outcome"] == "pending"
    seen = office.second.rate(id_, "allow")
    assert (seen["outcome"], seen["shelf"]) == ("allow", "rated")

    decided = office.queue()
    assert office.first.rate(decided, "allow", basis="description")["outcome"] == "allow"
    expect(204, office.first.do(decided, "ask-sighted"))
    assert (office.outcome(decided), office.second.sees("sighted")) == ("allow", [decided])


def test_every_rater_reads_the_first_description(office):
    id_ = office.queue(DWARFISM | BLIND)
    save = queue.save_description
    assert save(office.registry, office.caller(office.first), "dwarfism", id_, " A lake.\0") == "A lake."
    assert save(office.registry, office.caller(office.blind), "blind-low-vision", id_, "A sea.") == "A lake."
    assert expect(200, office.blind.open(id_))["description"] == "A lake."


def test_a_bad_rating_names_its_cause_and_decides_nothing(office):
    id_ = office.queue()
    for answers, cause in [
        ({"decision": "review"}, "decision"),
        ({"primary_harm": "eye-covering"}, "has no harm eye-covering"),
        ({"harm_to_me": 5}, "harm_to_me"),
        ({"harm_to_others": True}, "harm_to_others"),
        ({"why": ["not-harmful", "violent"]}, "not harmful"),
        ({"comment": "a\0"}, "comment"),
        ({"depicts": [" "]}, "depicts"),
        ({"harms": [CHILD]}, "harms: Unknown field"),
    ]:
        expect(400, office.first.send_rating(id_, **{"decision": "allow"} | answers), cause)
    assert office.outcome(id_) == "pending"


RATINGS = st.builds(
    Rating,
    decision=st.sampled_from(["allow", "block"]),
    basis=st.sampled_from(["image", "description"]),
    why=st.sampled_from([[], [], ["sexual"]]),
)
STANDINGS = st.builds(
    rules.Standing,
    cause=st.just("flagged"),
    result=st.none(),
    deciding=st.booleans(),
    ratings=st.lists(RATINGS, max_size=3),
    wants_sighted=st.booleans(),
    decision=st.none(),
)


@given(st.dictionaries(st.sampled_from(["general", "one", "two"]), STANDINGS, min_size=1))
def test_nothing_is_allowed_unless_every_deciding_community_rated_it_and_nobody_there_objects(standings):
    outcome = rules.outcome({id_: rules.decided(each) for id_, each in standings.items()})
    voices = [{rating.decision for rating in each.ratings} for each in standings.values() if each.deciding]
    if outcome == "allow":
        assert voices and all(said == {"allow"} for said in voices)
    if any("block" in said for said in voices):
        assert outcome == "block"
