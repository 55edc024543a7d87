"""ironic-vif-api: the HTTP API of a split deployment."""

import contextlib
import sys
from wsgiref.types import WSGIApplication

from ironic_vif.api import app
from ironic_vif.api.conductors import Conductors
from ironic_vif.api.server import Server
from ironic_vif.api.waiting import Waiting
from ironic_vif.cmd import common
from ironic_vif.db import migration
from ironic_vif.db.engine import Database
from ironic_vif.model import errors
from ironic_vif.rpc.transport import Transport

PROGRAM = "ironic-vif-api"


def build(waiting: Waiting) -> WSGIApplication:
    db = Database()
    # Neutron cannot start without our version discovery, which needs no database.
    with contextlib.suppress(errors.DatabaseUnavailable):
        migration.check(db)
    return app.build(db, Conductors(db, Transport(in_process=False), waiting), waiting)


def main() -> None:
    with common.starting(PROGRAM):
        common.configure(PROGRAM, sys.argv[1:])
        waiting = Waiting()
        server = Server(build(waiting))
        server.start()
    common.wait_for_signal()
    waiting.drain()
    server.stop()
    common.leave()
