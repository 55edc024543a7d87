"""ironic-vif-dbsync: create or upgrade the schema, or print its version."""

import sys
from typing import Any

from oslo_config import cfg

from ironic_vif.cmd import common
from ironic_vif.conf import CONF
from ironic_vif.db import migration
from ironic_vif.db.engine import Database

PROGRAM = "ironic-vif-dbsync"


def _add_commands(commands: Any) -> None:
    commands.required = False
    commands.add_parser(
        "upgrade", aliases=["create_schema"], help="create or upgrade the schema (the default)"
    )
    commands.add_parser("version", help="print the schema's version")


def main() -> None:
    CONF.register_cli_opt(cfg.SubCommandOpt("command", title="commands", handler=_add_commands))
    with common.starting(PROGRAM):
        common.configure(PROGRAM, sys.argv[1:])
        db = Database(patient=True)
        if CONF.command.name != "version":
            migration.upgrade(db)
        print(migration.version(db) or "no schema")
