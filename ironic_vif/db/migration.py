"""Bring the schema up to date, and refuse to run on one that is not."""

import functools

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from ironic_vif.db.engine import Database


class WrongSchema(Exception):
    pass


def alembic_config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "ironic_vif.db:migrations")
    return config


@functools.cache
def _revisions() -> list[str]:
    """The newest comes first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return [script.revision for script in scripts.walk_revisions()]


def head() -> str:
    return _revisions()[0]


def version(db: Database) -> str | None:
    with db.read() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def refuse_newer(found: str | None) -> None:
    if found is not None and found not in _revisions():
        raise WrongSchema(
            f"The database has schema {found}, which is newer than this release's {head()}. "
            "Install the release that wrote it."
        )


def check(db: Database) -> None:
    found = version(db)
    refuse_newer(found)
    if found != head():
        has = f"schema {found}" if found else "no schema"
        raise WrongSchema(
            f"The database has {has}, and this release needs {head()}. "
            "Run `ironic-vif-dbsync upgrade`."
        )


def upgrade(db: Database) -> None:
    found = version(db)
    refuse_newer(found)
    if found != head():
        db.write(lambda connection: command.upgrade(alembic_config(connection), "head"))
