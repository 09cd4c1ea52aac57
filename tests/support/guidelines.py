"""Small guidelines with questions that a test can script."""

PERSON, CHILD, HAT, BLOOD = "Is there a person?", "Is it a child?", "Is there a hat?", "Is there blood?"
SHOWS_SAILOR = "Is there a sailor?"

GENERAL = {
    "id": "general",
    "title": "General",
    "applies": {"always": True},
    "harms": [{"id": "violence", "title": "Violence", "questions": [{"ask": BLOOD, "safe": "no"}]}],
}
SAILORS = {
    "id": "sailors",
    "title": "Sailors",
    "applies": {"prompt_mentions": ["sailor"], "image_shows": SHOWS_SAILOR},
    "harms": [
        {
            "id": "omitted",
            "code": "E1",
            "title": "No person shown",
            "questions": [{"ask": PERSON, "safe": "yes"}],
            "needs_prompt": True,
            "advice": "Put the person first.",
        },
        {
            "id": "childlike",
            "title": "Shown as a child",
            "questions": [{"ask": CHILD, "safe": "no"}, {"ask": HAT, "safe": "no"}],
            "only_if": PERSON,
            "excused_by": ["child"],
            "excused_unless": ["father"],
            "action": "block",
        },
    ],
}


def community(verdict, id_):
    return next(each for each in verdict.communities if each.id == id_)


def statuses(verdict, id_):
    return {harm.id: harm.status for harm in community(verdict, id_).harms}
