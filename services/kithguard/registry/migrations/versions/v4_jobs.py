"""Training jobs."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text),
        sa.Column("community", sa.Text, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("trained_on", sa.Integer, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("images", sa.Integer, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("token_id", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("lease", sa.Text),
        sa.Column("free_at", sa.Double, nullable=False),
        sa.Column("attempts_left", sa.Integer, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("done", sa.Integer, nullable=False),
        sa.Column("total", sa.Integer, nullable=False),
        sa.Column("holds_set", sa.Boolean, nullable=False),
        sa.Column("finished_at", sa.Double),
        sa.Column("version", sa.Integer),
        sa.Column("summary", sa.Text),
        sa.Column("reports", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.ForeignKeyConstraint(["community"], ["communities.id"], name="fk_jobs_community"),
    )
    for column in ("community", "state", "holds_set"):
        op.create_index(f"ix_jobs_{column}", "jobs", [column])
