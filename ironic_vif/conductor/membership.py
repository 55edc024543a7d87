"""This conductor's place among the others."""

from oslo_log import log

from ironic_vif.conf import CONF
from ironic_vif.db import cluster, watermark
from ironic_vif.db.engine import Database
from ironic_vif.model.records import Conductor, Node, new_uuid

LOG = log.getLogger(__name__)


class Membership:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.me = Conductor(new_uuid(), CONF.host, db.now(), db.now())
        self._has_warned = False

    def join(self) -> None:
        cluster.join(self._db, self.me)
        self._write_watermark()

    def beat(self) -> None:
        cluster.beat(self._db, self.me, self._db.now())
        self._write_watermark()

    def leave(self) -> None:
        """End our leases now, instead of making the others wait them out."""
        cluster.beat(self._db, self.me, self._db.now() - CONF.conductor.lease_timeout)
        self._write_watermark()

    def _write_watermark(self) -> None:
        try:
            watermark.write(self.me.stored_at or 0)
        except OSError as fault:
            if not self._has_warned:
                LOG.warning("[DEFAULT] state_path is unusable, so no restore is noticed: %s", fault)
            self._has_warned = True

    def others_run(self) -> bool:
        """This host's earlier run may have crashed just now, so only a lock tells of that one."""
        runs_on_this_host = False
        try:
            self._lock = watermark.lock(self.me.host)
        except OSError as fault:
            runs_on_this_host = isinstance(fault, BlockingIOError)
        return runs_on_this_host or any(
            each.host != self.me.host for each in cluster.alive(self._db)
        )

    def live_others(self) -> list[str]:
        return [each.uuid for each in cluster.alive(self._db) if each.uuid != self.me.uuid]

    def leased_elsewhere(self, node: Node) -> bool:
        holder = node.lease_holder
        return holder not in (None, self.me.uuid) and holder in self.live_others()

    def is_oldest(self) -> bool:
        """The oldest live conductor does the housekeeping. Two doing it would be only wasteful."""
        return [each.uuid for each in cluster.alive(self._db)[:1]] == [self.me.uuid]
