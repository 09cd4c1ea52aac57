"""The review queue, its ratings and its webhooks."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    totals = _table(
        "totals",
        ["id"],
        sa.Column("id", sa.Integer, autoincrement=False),
        *_required(pending=sa.BigInteger, size=sa.BigInteger),
    )
    op.bulk_insert(totals, [{"id": 1, "pending": 0, "size": 0}])
    _table(
        "counts", ["community", "shelf"], *_required(community=sa.Text, shelf=sa.Text, entries=sa.BigInteger)
    )
    _table(
        "items",
        ["id"],
        *_required(id=sa.Text, sender=sa.Text, outcome=sa.Text, queued_at=sa.Double, expires_at=sa.Double),
        *_optional(decided_at=sa.Double, due=sa.Double, file=sa.Text),
        *_required(file_sha256=sa.Text, frames=sa.Integer, size=sa.Integer, digests=sa.JSON),
        *_optional(description=sa.Text, prompt=sa.Text),
        *_required(verdict=sa.Text),
    )
    _table(
        "entries",
        ["item", "community"],
        _belongs("entries", "item", "review_items.id"),
        *_required(community=sa.Text, shelf=sa.Text, cause=sa.Text, deciding=sa.Boolean),
        *_optional(decision=sa.Text),
        *_required(wants_sighted=sa.Boolean, keep_waits=sa.Boolean),
        *_required(raters=sa.Integer, queued_at=sa.Double, certainty=sa.Double),
        *_optional(result=sa.Text),
    )
    _table(
        "ratings",
        ["item", "community", "person"],
        _belongs("ratings", "item", "review_items.id"),
        *_required(community=sa.Text, person=sa.Text, rater=sa.Text, rated_at=sa.Double),
        *_required(revised=sa.Boolean, version=sa.Integer, teaches=sa.Boolean),
        *_optional(example=sa.Text),
        *_required(labels=sa.JSON, answers=sa.JSON),
    )
    _table(
        "skips",
        ["item", "community", "person"],
        _belongs("skips", "item", "review_items.id"),
        *_required(community=sa.Text, person=sa.Text),
    )
    _table("profiles", ["community", "person"], *_required(community=sa.Text, person=sa.Text, groups=sa.JSON))
    _table("litter", ["file"], *_required(file=sa.Text, due=sa.Double))
    _table(
        "webhooks",
        ["sender"],
        *_required(sender=sa.Text, url=sa.Text, secret=sa.Text),
        *_optional(last_failure=sa.Text),
    )
    _table(
        "deliveries",
        ["id"],
        *_required(id=sa.Text),
        _belongs("deliveries", "item", "review_items.id"),
        _belongs("deliveries", "sender", "review_webhooks.sender"),
        *_required(attempts=sa.Integer, due=sa.Double, body=sa.Text),
    )
    for table, name, columns in (
        ("items", "due", ["due"]),
        ("entries", "oldest", ["community", "shelf", "queued_at", "item"]),
        ("entries", "teaching", ["community", "shelf", "certainty", "item"]),
        ("ratings", "person", ["community", "person", "item"]),
        ("skips", "person", ["community", "person", "item"]),
        ("deliveries", "item", ["item"]),
        ("deliveries", "due", ["sender", "due"]),
    ):
        op.create_index(f"ix_review_{table}_{name}", f"review_{table}", columns)


def _table(name: str, key: list[str], *columns: sa.Column[Any]) -> sa.Table:
    return op.create_table(
        f"review_{name}", *columns, sa.PrimaryKeyConstraint(*key, name=f"pk_review_{name}")
    )


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]


def _belongs(table: str, column: str, owner: str) -> sa.Column[str]:
    key = sa.ForeignKey(owner, name=f"fk_review_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Text, key, nullable=False)
