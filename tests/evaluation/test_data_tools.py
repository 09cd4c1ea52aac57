"""`kithguard data`."""

import json
from collections import Counter
from pathlib import Path

import pytest

from kithguard.core.errors import InvalidRequest
from kithguard.core.guideline_file import read_guideline
from tests.support.chats import chat_server, text_of
from tests.support.colour_server import BLUE, GREEN, GREY
from tests.support.painted_sets import CHILD, NOBODY, colour_in, of_each_colour, paint, rating, save, seeing

UNFINISHED = """
base: 4
id: sailors
title: Sailors
applies: {prompt_mentions: [sailor]}
harms:
  - {id: pirate, title: Shown as a pirate, should_not: [Give a sailor an eye patch.]}
  - {id: omitted, title: Nobody, questions: [{ask: "Is there a person?", safe: yes}]}
"""


def rows_in(folder):
    return [json.loads(line) for line in Path(folder, "labels.jsonl").read_text().splitlines()]


def test_a_split_set_keeps_its_raters_and_can_be_evaluated(kithguard):
    save(
        "set", *(c for n in range(8) for r in "ab" for c in of_each_colour([n], prompt=f"{n // 2}", rater=r))
    )
    shown = kithguard("data split set --community dwarfism --out split --per-harm 2")
    rows = rows_in("split")
    assert Counter(row["split"] for row in rows) == {"train": 16, "val": 8, "test": 24}
    assert shown.splitlines()[1].split() == ["(safe)", "4", "0", "4"]
    assert kithguard("eval split --community dwarfism --json")["test_images"] == 12


def test_a_rationale_is_kept_only_where_the_teacher_agrees_with_every_label(kithguard):
    def teacher(request):
        if "Consider only" not in (text := text_of(request)):
            return seeing(request)
        shown = ("only E1" in text, "only E3" in text) == (
            colour_in(request) == BLUE,
            colour_in(request) == GREEN,
        )
        return rating("E", rationale="Seen.") if shown else rating()

    save(
        "set",
        paint(GREY, 0),
        paint(BLUE, 0),
        paint(GREY, 1, {CHILD: True}),
        paint(BLUE, 1, {NOBODY: False}),
        paint(GREEN, 1, {NOBODY: True, CHILD: True}),
        paint(GREEN, 2, {NOBODY: True, CHILD: False}),
        paint(GREY, 2, rationale="A rater's own."),
        paint(GREY, 3, split="test"),
    )
    with chat_server(teacher) as server:
        command = (
            f"data rationales set --community dwarfism --chat-url {server.url} --chat-model big --out why"
        )
        assert "1 of 4 harmful" in kithguard(command)
        with pytest.raises(InvalidRequest, match="not empty"):
            kithguard(command)
    kept = [row.get("rationale") for row in rows_in("why")]
    assert kept == ["It shows nothing wrong.", "Seen.", None, None, None, None, "A rater's own.", None]


def test_questions_are_drafted_for_the_harms_that_have_none(kithguard):
    Path("sailors.yaml").write_text(UNFINISHED)
    reply = "1. Is there an eye patch? safe: no\n2. **Are both eyes visible?** Safe answer: Yes\nIs it?"
    with chat_server(lambda _: reply) as server:
        written = kithguard(f"data questions sailors.yaml --chat-url {server.url} --chat-model big")
    [request] = server.requests
    assert "Give a sailor an eye patch." in text_of(request)
    assert written.startswith('# Model-written by "big"')
    file = read_guideline(written.encode())
    assert file.base == 4
    assert [[(q.ask, q.safe) for q in harm.questions] for harm in file.guideline.harms] == [
        [("Is there an eye patch?", "no"), ("Are both eyes visible?", "yes")],
        [("Is there a person?", "yes")],
    ]


def test_a_model_that_drafts_nothing_is_a_failure_and_invents_no_question(kithguard):
    Path("sailors.yaml").write_text(UNFINISHED)
    with chat_server(lambda _: "Is the sky green? safe: no") as server:
        command = f"data questions sailors.yaml --chat-url {server.url} --chat-model big"
        assert "questions: []" in kithguard(command, exit_code=1)
        with pytest.raises(InvalidRequest, match="no harm parrot"):
            kithguard(f"{command} --harm parrot")
