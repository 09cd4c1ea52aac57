"""The table of training jobs."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, Table, Text

from kithguard.registry.tables import metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("community", Text, ForeignKey("communities.id"), nullable=False, index=True),
    Column("method", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("trained_on", Integer, nullable=False),
    Column("source", Text, nullable=False),
    Column("images", Integer, nullable=False),
    Column("author", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("token_id", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("state", Text, nullable=False, index=True),
    # New at each claim. Only its holder can report on the job or finish it.
    Column("lease", Text),
    # When the lease runs out or, for a queued job, when it may be tried.
    Column("free_at", Double, nullable=False),
    Column("attempts_left", Integer, nullable=False),
    Column("stage", Text, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    # Until the files of an uploaded set have been erased.
    Column("holds_set", Boolean, nullable=False, index=True),
    Column("finished_at", Double),
    Column("version", Integer),
    Column("summary", Text),
    Column("reports", JSON, nullable=False),
)

UNFINISHED = jobs.c.state.in_(["uploading", "queued", "running"])
