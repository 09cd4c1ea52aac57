from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kithguard.core.intake.clean_copy import clean_copy
from kithguard.core.settings import ReviewSettings
from kithguard.registry import tokens
from kithguard.registry.store import OPERATOR
from kithguard.review import moderations, queue, rules
from kithguard.review.models import Rating
from tests.registry.harness import Person, expect
from tests.review.harness import BLIND, CHILD, DWARFISM, FANTASY, Member
from tests.support.images import encoded, scene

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
    office.maintainer.rate(id_, "block")
    spare = Member(office.maintainer.invite("First  Maintainer", community="dwarfism"), "dwarfism")
    again = spare.rate(id_, "allow")
    assert (again["raters"], again["outcome"], again["mine"]["revised"]) == (1, "allow", False)
    office.second.rate(id_, "block")
    assert office.maintainer.rate(id_, "block")["mine"]["revised"]


def test_whoever_invites_a_name_anew_cannot_change_its_ratings(office):
    id_, lost = office.queue(), office.reviewer("replaced-reviewer")
    lost.rate(id_, "block")
    expect(200, office.maintainer.revoke(lost))
    anew = office.reviewer("replaced-reviewer")
    expect(403, anew.send_rating(id_, "allow"), "that rating stands")
    assert office.outcome(id_) == "block"
    later = office.queue()
    anew.rate(later, "block")
    assert anew.rate(later, "allow")["outcome"] == "allow"


def test_like_named_reviewers_of_an_earlier_release_cannot_change_each_others_ratings(office):
    with office.registry.change(OPERATOR, None) as change:
        made = [tokens.issue(change, name, "reviewer", "dwarfism") for name in ("Twin A", "twin a.")]
    one, other = (Member(Person(office.site.http, each.token), "dwarfism") for each in made)
    id_ = office.queue()
    one.rate(id_, "block")
    expect(403, other.send_rating(id_, "allow"), "tells you apart")


@pytest.mark.parametrize(("shadow", "outcome"), [(False, "block"), (True, "allow")])
def test_no_rating_allows_what_a_deciding_community_could_not_check(office, shadow, outcome):
    made = office.prepare(decision="block")
    down = {"status": "unavailable", "decision": None, "harms": [], "shadow": shadow}
    made.verdict.communities[0] = made.verdict.communities[0].model_copy(update=down)
    moderations.add(office.registry, ReviewSettings(), made)
    rated = office.first.rate(made.verdict.id, "allow")
    assert (rated["outcome"], rated["outage"]) == (outcome, not shadow)


def test_an_allow_from_the_description_needs_one_of_the_whole_image(office):
    still = office.queue()
    expect(409, office.first.send_rating(still, "allow", basis="description"), "no description yet")
    moving = office.queue(
        image=clean_copy(encoded(scene(), "GIF", save_all=True, append_images=[scene(seed=9)]))
    )
    queue.save_description(office.registry, office.caller(office.first), "dwarfism", moving, "A lake.")
    expect(409, office.first.send_rating(moving, "allow", basis="description"), "first frame only")
    for id_ in (still, moving):
        assert office.first.rate(id_, "block", basis="description")["outcome"] == "block"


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
    id_ = office.described()
    expect(204, office.first.do(id_, "ask-sighted"))
    assert (office.first.sees("sighted"), office.second.sees("sighted")) == ([], [id_])
    assert office.first.rate(id_, "allow", basis="description")["outcome"] == "pending"
    seen = office.second.rate(id_, "allow")
    assert (seen["outcome"], seen["shelf"]) == ("allow", "rated")

    expect(409, office.maintainer.do(id_, "ask-sighted"), "has rated it already")

    decided = office.described()
    assert office.first.rate(decided, "allow", basis="description")["outcome"] == "allow"
    expect(204, office.first.do(decided, "ask-sighted"))
    assert (office.outcome(decided), office.second.sees("sighted")) == ("pending", [decided])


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


@given(st.dictionaries(st.sampled_from(["general", "one", "two"]), STANDINGS, min_size=1), st.booleans())
def test_nothing_is_allowed_unless_every_deciding_community_rated_it_and_nobody_there_objects(
    standings, outage
):
    outcome = rules.outcome({id_: rules.decided(each) for id_, each in standings.items()}, outage=outage)
    voices = [{rating.decision for rating in each.ratings} for each in standings.values() if each.deciding]
    if outcome == "allow":
        assert not outage and voices and all(said == {"allow"} for said in voices)
    if any("block" in said for said in voices):
        assert outcome == "block"
