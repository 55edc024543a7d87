"""This conductor's place among the others."""

from ironic_vif.conf import CONF
from ironic_vif.db import cluster
from ironic_vif.db.engine import Database
from ironic_vif.model.records import Conductor, Node, new_uuid


class Membership:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.me = Conductor(new_uuid(), CONF.host, db.now(), db.now())

    def join(self) -> None:
        cluster.join(self._db, self.me)

    def beat(self) -> None:
        cluster.beat(self._db, self.me, self._db.now())

    def leave(self) -> None:
        """End our leases now, instead of making the others wait them out."""
        cluster.beat(self._db, self.me, self._db.now() - CONF.conductor.lease_timeout)

    def live_others(self) -> list[str]:
        return [each.uuid for each in cluster.alive(self._db) if each.uuid != self.me.uuid]

    def leased_elsewhere(self, node: Node) -> bool:
        holder = node.lease_holder
        return holder not in (None, self.me.uuid) and holder in self.live_others()

    def is_oldest(self) -> bool:
        """The oldest live conductor does the chores. Two doing them would be only wasteful."""
        return [each.uuid for each in cluster.alive(self._db)[:1]] == [self.me.uuid]
