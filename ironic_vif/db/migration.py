"""Bring the schema up to date, and refuse to run on one that is not."""

from typing import TYPE_CHECKING

import sqlalchemy as sa

from ironic_vif.db.engine import Database

if TYPE_CHECKING:
    from alembic.config import Config

# The newest revision. Naming it here spares each start the import of Alembic.
HEAD = "0001"


class WrongSchema(Exception):
    pass


def alembic_config(connection: sa.Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "ironic_vif.db:migrations")
    return config


def version(db: Database) -> str | None:
    with db.read() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        return connection.execute(sa.text("SELECT version_num FROM alembic_version")).scalar()


def _refuse_newer(found: str | None) -> None:
    # Revisions are numbered in order, with four digits.
    if found is not None and found > HEAD:
        raise WrongSchema(
            f"The database has schema {found}, which is newer than this release's {HEAD}. "
            "Install the release that wrote it."
        )


def check(db: Database) -> None:
    found = version(db)
    _refuse_newer(found)
    if found != HEAD:
        has = f"schema {found}" if found else "no schema"
        raise WrongSchema(
            f"The database has {has}, and this release needs {HEAD}. "
            "Run `ironic-vif-dbsync upgrade`."
        )


def upgrade(db: Database) -> None:
    found = version(db)
    _refuse_newer(found)
    if found != HEAD:
        from alembic import command

        db.write(lambda connection: command.upgrade(alembic_config(connection), "head"))
