"""A community, as each of its pages needs to know it."""

from dataclasses import dataclass

from sqlalchemy import select

from kithguard.console.browser import ROOT
from kithguard.core.access import Caller
from kithguard.core.errors import Forbidden
from kithguard.core.guideline import Guideline
from kithguard.registry import communities, governance, tables, versions
from kithguard.registry.models import Proposal, Status, VersionSummary
from kithguard.registry.store import Store, View


@dataclass(frozen=True)
class Place:
    status: Status
    # The published version or, before there is one, the newest draft.
    version: int
    guideline: Guideline
    # Whether the visitor decides for it.
    governs: bool

    @property
    def id(self) -> str:
        return self.status.id

    @property
    def url(self) -> str:
        return address(self.id)

    @property
    def requests(self) -> list[Proposal]:
        """What waits for a second voice, apart from drafts."""
        return [each for each in self.status.waiting if not each.wording.startswith("publish ")]

    def is_open(self, version: VersionSummary) -> bool:
        """Whether it is a draft that can still be published."""
        return version.state == "draft" and version.base == self.status.version


def address(community: str) -> str:
    return f"{ROOT}/communities/{community}"


def find(store: Store, caller: Caller, community: str) -> Place:
    with store.view(caller) as view:
        return _place(view, community)


def own(store: Store, caller: Caller) -> list[Place]:
    """Those whose pages the caller may open, published or not."""
    with store.view(caller) as view:
        ids = view.sql.scalars(select(tables.communities.c.id)).all()
        found = [_place(view, id_) for id_ in ids if caller.role == "admin" or id_ == caller.community]
    return sorted(found, key=lambda place: place.guideline.title.casefold())


def _place(view: View, community: str) -> Place:
    status = communities.describe(view, community)
    number = status.version or versions.latest(view, community)
    return Place(
        status, number, versions.parse(versions.load(view, community, number)), _governs(view, community)
    )


def _governs(view: View, community: str) -> bool:
    try:
        governance.governed(view, community)
    except Forbidden:
        return False
    return True
