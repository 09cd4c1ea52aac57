"""A version's heads and adapters."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("versions", sa.Column("trained", sa.Text))
