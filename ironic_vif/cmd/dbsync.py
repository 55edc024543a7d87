"""ironic-vif-dbsync: create or upgrade the schema, and back up or restore a SQLite database."""

import contextlib
import sys
from pathlib import Path
from typing import Any

from oslo_config import cfg

from ironic_vif.cmd import common
from ironic_vif.conf import CONF
from ironic_vif.db import migration, sqlite, sqlite_files, watermark
from ironic_vif.db.engine import Database, configured_url

PROGRAM = "ironic-vif-dbsync"


def _add_commands(commands: Any) -> None:
    commands.required = False
    commands.add_parser(
        "upgrade", aliases=["create_schema"], help="create or upgrade the schema (the default)"
    )
    commands.add_parser("version", help="print the schema's version")
    commands.add_parser(
        "restored", help="tell this machine's conductor of a restore by other tools"
    )
    for name, text in (
        ("backup", "copy the SQLite database to FILE, also while the service runs"),
        ("restore", "replace the SQLite database with FILE, once the service has stopped"),
    ):
        commands.add_parser(name, help=text).add_argument("file", metavar="FILE", type=Path)


def _database_file() -> Path:
    url = configured_url()
    if url.get_backend_name() != "sqlite":
        tool = "pg_dump" if url.get_backend_name() == "postgresql" else "mariadb-dump"
        raise ValueError(
            f"{CONF.command.name} is for SQLite. With this database use {tool}, as the manual says."
        )
    return sqlite.file_of(url)


def _back_up(backup: Path) -> None:
    database = _database_file()
    sqlite_files.back_up(database, backup)
    print(f"Copied {database} to {backup}.")


def _restore(backup: Path) -> None:
    database = _database_file()
    kept = sqlite_files.restore(database, backup, migration.refuse_newer)
    watermark.write(watermark.NEWER_THAN_ANY)
    print(f"Restored {database} from {backup}.")
    if kept:
        print(f"The database that it replaced is now {kept}.")
    print("Start the service, and run `ironic-vif audit` to see what has changed since.")


def main() -> None:
    CONF.register_cli_opt(cfg.SubCommandOpt("command", title="commands", handler=_add_commands))
    with common.starting(PROGRAM):
        common.configure(PROGRAM, sys.argv[1:])
        if CONF.command.name == "backup":
            _back_up(CONF.command.file)
        elif CONF.command.name == "restore":
            _restore(CONF.command.file)
        elif CONF.command.name == "restored":
            watermark.write(watermark.NEWER_THAN_ANY)
            print("Start this machine's conductor first, and then run `ironic-vif audit`.")
        else:
            with contextlib.closing(Database(patient=True)) as db:
                if CONF.command.name != "version":
                    migration.upgrade(db)
                print(migration.version(db) or "no schema")
