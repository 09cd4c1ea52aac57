"""The review queue's tables. Large columns come last, so that SQLite need not walk past them."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from kithguard.registry.tables import metadata

# One row. Every write to these tables locks it first, so that they take turns.
totals = Table(
    "review_totals",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("pending", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
)

# So that no page has to count rows.
counts = Table(
    "review_counts",
    metadata,
    Column("community", Text, primary_key=True),
    Column("shelf", Text, primary_key=True),
    Column("entries", BigInteger, nullable=False),
)

items = Table(
    "review_items",
    metadata,
    Column("id", Text, primary_key=True),
    Column("sender", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("queued_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("decided_at", Double),
    # When retention next has something to do with it.
    Column("due", Double, index=True),
    # The stored image's key. Null once it is erased.
    Column("file", Text),
    Column("file_sha256", Text, nullable=False),
    Column("frames", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("digests", JSON, nullable=False),
    Column("description", Text),
    Column("prompt", Text),
    Column("verdict", Text, nullable=False),
)

# An item in one community's queue.
entries = Table(
    "review_entries",
    metadata,
    Column("item", Text, ForeignKey("review_items.id", ondelete="CASCADE"), primary_key=True),
    Column("community", Text, primary_key=True),
    # A `models.Shelf`, or `held` while only `general` may see it, or `closed` once its image is erased.
    Column("shelf", Text, nullable=False),
    Column("cause", Text, nullable=False),
    # False for a community in shadow.
    Column("deciding", Boolean, nullable=False),
    Column("decision", Text),
    Column("wants_sighted", Boolean, nullable=False),
    # It was kept, and a changed rating took its last example. The next rating that can teach makes one.
    Column("keep_waits", Boolean, nullable=False),
    Column("raters", Integer, nullable=False),
    # Were the order that of `item` alone, PostgreSQL would walk the primary key past every other shelf.
    Column("queued_at", Double, nullable=False),
    # The lower, the more a rating would teach.
    Column("certainty", Double, nullable=False),
    Column("result", Text),
    Index("ix_review_entries_oldest", "community", "shelf", "queued_at", "item"),
    Index("ix_review_entries_teaching", "community", "shelf", "certainty", "item"),
)

ratings = Table(
    "review_ratings",
    metadata,
    Column("item", Text, ForeignKey("review_items.id", ondelete="CASCADE"), primary_key=True),
    Column("community", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("rater", Text, nullable=False),
    Column("rated_at", Double, nullable=False),
    Column("revised", Boolean, nullable=False),
    Column("version", Integer, nullable=False),
    # Whether it can become an example.
    Column("teaches", Boolean, nullable=False),
    # The example that it became, which a maintainer may since have removed.
    Column("example", Text),
    Column("labels", JSON, nullable=False),
    Column("answers", JSON, nullable=False),
    Index("ix_review_ratings_person", "community", "person", "item"),
)

skips = Table(
    "review_skips",
    metadata,
    Column("item", Text, ForeignKey("review_items.id", ondelete="CASCADE"), primary_key=True),
    Column("community", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Index("ix_review_skips_person", "community", "person", "item"),
)

profiles = Table(
    "review_profiles",
    metadata,
    Column("community", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("groups", JSON, nullable=False),
)

# Files that no row owns, yet or any more. A crash therefore leaves none that nobody knows of.
litter = Table(
    "review_litter",
    metadata,
    Column("file", Text, primary_key=True),
    Column("due", Double, nullable=False),
)

webhooks = Table(
    "review_webhooks",
    metadata,
    Column("sender", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("last_failure", Text),
)

# Each item's latest outcome, until its sender has heard it.
deliveries = Table(
    "review_deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("item", Text, ForeignKey("review_items.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("sender", Text, ForeignKey("review_webhooks.sender", ondelete="CASCADE"), nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due", Double, nullable=False),
    Column("body", Text, nullable=False),
    Index("ix_review_deliveries_due", "sender", "due"),
)
