"""The writes of one transaction, grouped so that many nodes cost few round trips."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from ironic_vif.db import history, intervals, schema, search_index
from ironic_vif.db.engine import Database
from ironic_vif.model.records import (
    Attachment,
    HistoryEntry,
    Interval,
    Node,
    Port,
    Portgroup,
    SwitchPort,
    utcnow,
)

_TABLES = {kind: schema.TABLE_OF[kind] for kind in (Node, Portgroup, Port, Attachment, SwitchPort)}
_INSERT = {kind: sa.insert(schema.TABLE_OF[kind]) for kind in _TABLES}
_UPDATE = {
    kind: sa.update(table).where(table.c.uuid == sa.bindparam("_uuid"))
    for kind, table in _TABLES.items()
}
_UPDATE[Node] = _UPDATE[Node].where(
    schema.nodes.c.generation == sa.bindparam("_generation"),
    # A node that was deleted and enrolled again starts its generations anew.
    schema.nodes.c.created_at == sa.bindparam("_created_at"),
)
_DELETE = {
    kind: sa.delete(table).where(table.c.uuid == sa.bindparam("_uuid"))
    for kind, table in _TABLES.items()
}
_TAKE_SLOT = sa.insert(schema.switch_slots)
_FREE_SLOTS = sa.delete(schema.switch_slots).where(
    schema.switch_slots.c.attachment_uuid == sa.bindparam("_uuid")
)
_ADD_HOLD = sa.insert(schema.switch_port_holds)
_LIFT_HOLDS = sa.delete(schema.switch_port_holds).where(
    schema.switch_port_holds.c.write_id == sa.bindparam("_id")
)
_INDEXES = (schema.subports, schema.wired_ports)
_ADD_KEY = {index: sa.insert(index) for index in _INDEXES}
_CLEAR_KEYS = {
    index: sa.delete(index).where(index.c.attachment_uuid == sa.bindparam("_uuid"))
    for index in _INDEXES
}
_REQUEST_CHECK = sa.insert(schema.switch_requests)


class Statements:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.now = utcnow()
        self.inserts: dict[type, list[dict[str, Any]]] = defaultdict(list)
        self.deletes: dict[type, list[dict[str, Any]]] = defaultdict(list)
        self.updates: dict[type, dict[frozenset[str], list[dict[str, Any]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.slots_to_take: list[dict[str, Any]] = []
        self.slots_to_free: list[dict[str, Any]] = []
        self.holds_to_add: list[dict[str, Any]] = []
        self.holds_to_lift: list[dict[str, Any]] = []
        self.switches_to_check: set[str] = set()
        self._keys_to_clear: dict[sa.Table, list[dict[str, Any]]] = defaultdict(list)
        self._keys_to_add: dict[sa.Table, list[dict[str, Any]]] = defaultdict(list)
        self.terms_to_clear: list[dict[str, Any]] = []
        self.terms_to_add: list[dict[str, Any]] = []
        self.intervals: list[Interval] = []

    def reindex(self, index: sa.Table, uuid: str, old: set[str], new: set[str]) -> None:
        """Change the keys by which an index finds an attachment."""
        if old:
            self._keys_to_clear[index].append({"_uuid": uuid})
        self._keys_to_add[index] += ({"attachment_uuid": uuid, index.c[1].name: k} for k in new)

    def update_nodes(self, connection: sa.Connection) -> bool:
        """False if one is no longer at the generation that was read."""
        return all(
            connection.execute(_UPDATE[Node], rows).rowcount == len(rows)
            for rows in self.updates[Node].values()
        )

    def write_the_rest(self, connection: sa.Connection) -> None:
        for statement, rows in self._the_rest():
            if rows:
                connection.execute(statement, rows)

    def _the_rest(self) -> Iterator[tuple[sa.Executable, list[dict[str, Any]]]]:
        """In an order that the foreign and unique keys accept."""
        yield _INSERT[Node], self.inserts[Node]
        yield _FREE_SLOTS, self.slots_to_free
        yield _TAKE_SLOT, self.slots_to_take
        yield _ADD_HOLD, self.holds_to_add
        yield _LIFT_HOLDS, self.holds_to_lift
        yield _REQUEST_CHECK, [{"switch": name} for name in self.switches_to_check]
        for index in _INDEXES:
            yield _CLEAR_KEYS[index], self._keys_to_clear[index]
            yield _ADD_KEY[index], self._keys_to_add[index]
        yield search_index.CLEAR, self.terms_to_clear
        yield search_index.ADD, self.terms_to_add
        yield _DELETE[Attachment], self.deletes[Attachment]
        yield _DELETE[SwitchPort], self.deletes[SwitchPort]
        for kind in (Portgroup, Port, Attachment, SwitchPort):
            # A new record may need a key that an old one gives up.
            for rows in self.updates[kind].values():
                yield _UPDATE[kind], rows
            yield _INSERT[kind], self.inserts[kind]
        for parent in (Port, Portgroup, Node):
            yield _DELETE[parent], self.deletes[parent]
        yield from intervals.statements(self.intervals)
        yield history.insert(self._db), self.inserts[HistoryEntry]
