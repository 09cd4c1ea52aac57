"""The schema as it is today. A change here needs a migration; a test compares the two.

Times are seconds since the epoch. The database refuses to change or delete a row of `versions`,
`publications` or `audit`.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    MetaData,
    Row,
    Table,
    Text,
)

Record = Row[*tuple[Any, ...]]

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# One row. Every write raises the revision first, which also makes writers take turns.
state = Table(
    "state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
)

communities = Table(
    "communities",
    metadata,
    Column("id", Text, primary_key=True),
    Column("published", Integer),
    # The version that one maintainer may put back alone.
    Column("undo_to", Integer),
    Column("retired", Boolean, nullable=False),
    Column("recovery_due", Double),
)

versions = Table(
    "versions",
    metadata,
    Column("community", Text, ForeignKey("communities.id"), primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("base", Integer),
    Column("content_hash", Text, nullable=False),
    Column("ordinary_share", Double, nullable=False),
    Column("author", Text, nullable=False),
    Column("reason", Text),
    Column("created_at", Double, nullable=False),
    # Last, so that SQLite reads the other columns without walking past these.
    Column("guideline", Text, nullable=False),
    # Its heads and adapters, if it has any.
    Column("trained", Text),
)

publications = Table(
    "publications",
    metadata,
    Column("community", Text, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("published_at", Double, nullable=False),
    ForeignKeyConstraint(["community", "version"], ["versions.community", "versions.version"]),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("community", Text, ForeignKey("communities.id"), index=True),
    Column("created_by", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    # The maintainer who was handed the invitation that this token descends from, until it is confirmed.
    Column("handed_to", Text),
    Column("suspended", Boolean, nullable=False),
    Column("revoked", Boolean, nullable=False),
)

# What waits to be done. A row goes when its subject is done; the audit trail keeps the history.
approvals = Table(
    "approvals",
    metadata,
    Column("community", Text, ForeignKey("communities.id"), primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("token_id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("wording", Text, nullable=False),
    Column("expires_at", Double),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("community", Text, ForeignKey("communities.id"), index=True),
    Column("at", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("token_id", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("version", Integer),
    Column("detail", Text, nullable=False),
    Column("reason", Text),
    Column("imported", Boolean, nullable=False),
)

examples = Table(
    "examples",
    metadata,
    Column("id", Text, primary_key=True),
    Column("community", Text, ForeignKey("communities.id"), nullable=False, index=True),
    Column("sha256", Text, nullable=False, index=True),
    Column("prompt", Text),
    Column("labels", JSON, nullable=False),
    Column("group", Text),
    Column("generator", Text),
    Column("rater", Text),
    Column("split", Text),
    Column("rationale", Text),
    Column("added_by", Text, nullable=False),
    Column("added_at", Double, nullable=False),
)
