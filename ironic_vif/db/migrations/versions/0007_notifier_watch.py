"""Let each conductor tell when it last got an event, and since when one is owed."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    # MariaDB commits each of these, so an upgrade that was cut off has left some.
    present = {each["name"] for each in sa.inspect(op.get_bind()).get_columns("conductors")}
    for name in ("event_at", "event_owed_since"):
        if name not in present:
            op.add_column("conductors", sa.Column(name, sa.Double))
