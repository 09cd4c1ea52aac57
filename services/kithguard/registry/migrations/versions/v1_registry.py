"""Communities, versions, approvals, tokens, audit and examples."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    state = op.create_table(
        "state",
        sa.Column("id", sa.Integer, autoincrement=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_state"),
    )
    op.bulk_insert(state, [{"id": 1, "revision": 0}])
    op.create_table(
        "communities",
        sa.Column("id", sa.Text),
        sa.Column("published", sa.Integer),
        sa.Column("undo_to", sa.Integer),
        sa.Column("retired", sa.Boolean, nullable=False),
        sa.Column("recovery_due", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_communities"),
    )
    op.create_table(
        "versions",
        _community("versions"),
        sa.Column("version", sa.Integer, autoincrement=False),
        sa.Column("base", sa.Integer),
        sa.Column("content_hash", sa.Text, nullable=False),
        sa.Column("ordinary_share", sa.Double, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("guideline", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("community", "version", name="pk_versions"),
    )
    op.create_table(
        "publications",
        sa.Column("community", sa.Text),
        sa.Column("version", sa.Integer, autoincrement=False),
        sa.Column("published_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("community", "version", name="pk_publications"),
        sa.ForeignKeyConstraint(
            ["community", "version"],
            ["versions.community", "versions.version"],
            name="fk_publications_community_version",
        ),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        _community("tokens", nullable=True),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double),
        sa.Column("handed_to", sa.Text),
        sa.Column("suspended", sa.Boolean, nullable=False),
        sa.Column("revoked", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("hash", name="uq_tokens_hash"),
    )
    op.create_table(
        "approvals",
        _community("approvals"),
        sa.Column("subject", sa.Text),
        sa.Column("token_id", sa.Text),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("wording", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double),
        sa.PrimaryKeyConstraint("community", "subject", "token_id", name="pk_approvals"),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer),
        _community("audit", nullable=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("token_id", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("version", sa.Integer),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("imported", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
    )
    op.create_table(
        "examples",
        sa.Column("id", sa.Text),
        _community("examples"),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("prompt", sa.Text),
        sa.Column("labels", sa.JSON, nullable=False),
        sa.Column("group", sa.Text),
        sa.Column("generator", sa.Text),
        sa.Column("rater", sa.Text),
        sa.Column("split", sa.Text),
        sa.Column("rationale", sa.Text),
        sa.Column("added_by", sa.Text, nullable=False),
        sa.Column("added_at", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_examples"),
    )
    for table in ("tokens", "audit", "examples"):
        op.create_index(f"ix_{table}_community", table, ["community"])
    op.create_index("ix_examples_sha256", "examples", ["sha256"])
    _make_append_only("versions", "publications", "audit")


def _community(table: str, *, nullable: bool = False) -> sa.Column[str]:
    key = sa.ForeignKey("communities.id", name=f"fk_{table}_community")
    return sa.Column("community", sa.Text, key, nullable=nullable)


def _make_append_only(*tables: str) -> None:
    if op.get_bind().dialect.name == "sqlite":
        for table in tables:
            for verb in ("update", "delete"):
                op.execute(
                    f"CREATE TRIGGER {table}_no_{verb} BEFORE {verb} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
                )
        return
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$"
    )
    for table in tables:
        op.execute(
            f"CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()"
        )
