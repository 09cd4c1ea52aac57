"""Every page, by subject."""

from kithguard.console.pages import (
    account,
    community,
    editor,
    examples,
    home,
    insights,
    people,
    questions,
    queue,
    rating,
    training,
    try_it,
    versions,
)

PAGES = [
    *account.PAGES,
    *try_it.PAGES,
    *community.PAGES,
    *editor.PAGES,
    *questions.PAGES,
    *versions.PAGES,
    *people.PAGES,
    *examples.PAGES,
    *training.PAGES,
    *queue.PAGES,
    *rating.PAGES,
    *insights.PAGES,
    # Last, since it answers every address that is left.
    *home.PAGES,
]
