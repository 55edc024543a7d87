"""The switches, the ports on them that have VIFs, and what waits for each switch's writer."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import Any, NamedTuple

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.model.records import Switch, SwitchPort
from ironic_vif.model.states import VifState
from ironic_vif.model.switches import Settings

_table, _ports, _requests = schema.switches, schema.switch_ports, schema.switch_requests
_NAMED = sa.select(_table).where(_table.c.name.in_(sa.bindparam("names", expanding=True)))
_PORTS = sa.select(_ports).where(_ports.c.switch == sa.bindparam("switch"))
_PORT = _PORTS.where(_ports.c.port_id == sa.bindparam("port_id"))
_IN_ERROR = (
    sa.select(schema.attachments.c.vif_id)
    .join(_ports, _ports.c.node_uuid == schema.attachments.c.node_uuid)
    .where(_ports.c.switch == sa.bindparam("switch"), schema.attachments.c.state == VifState.ERROR)
)
_REQUESTS = sa.select(_requests.c.id, _requests.c.port_id).where(
    _requests.c.switch == sa.bindparam("switch")
)
_WAITING = sa.union_all(
    sa.select(_ports.c.switch, _ports.c.queued).where(_ports.c.queued > 0),
    sa.select(_requests.c.switch, _requests.c.id),
)
_ANSWER = (
    _ports.update()
    .where(_ports.c.uuid == sa.bindparam("_uuid"), _ports.c.queued == sa.bindparam("_queued"))
    .values(queued=None)
)
_MARK = _ports.update().where(_ports.c.uuid == sa.bindparam("_uuid"))
_FOUND = [each.name for each in fields(Switch) if each.name not in ("name", "settings", "writer")]


class Request(NamedTuple):
    id: int
    # The port to put right; None asks only for a reading.
    port_id: str | None


def enrol(db: Database, switches: Collection[Settings]) -> None:
    """Make the table list these switches and no others."""
    stored = {each.name: each.settings for each in every(db)}

    def write(connection: sa.Connection) -> None:
        gone = stored.keys() - {each.name for each in switches}
        connection.execute(_table.delete().where(_table.c.name.in_(gone)))
        for each in switches:
            if each.name not in stored:
                connection.execute(_table.insert(), schema.insert_values(Switch(each.name, each)))
            elif each != stored[each.name]:
                connection.execute(_table.update().where(_table.c.name == each.name), _anew(each))

    if stored != {each.name: each for each in switches}:
        db.write(write)


def _anew(settings: Settings) -> dict[str, Any]:
    return {"settings": settings, **({} if settings.reads_back else {"reading": None})}


def every(db: Database, reachable: bool | None = None) -> list[Switch]:
    where = [] if reachable is None else [_table.c.reachable == reachable]
    statement = _table.select().where(*where).order_by(_table.c.name)
    with db.read() as connection:
        return [Switch(*row) for row in connection.execute(statement)]


def named(db: Database, names: Collection[str]) -> dict[str, Switch]:
    with db.read() as connection:
        return {row.name: Switch(*row) for row in connection.execute(_NAMED, {"names": [*names]})}


def settings(db: Database) -> list[Settings]:
    with db.read() as connection:
        return list(connection.execute(sa.select(_table.c.settings)).scalars())


def writers(db: Database) -> dict[str, str | None]:
    with db.read() as connection:
        rows = connection.execute(sa.select(_table.c.name, _table.c.writer))
        return {row.name: row.writer for row in rows}


def take_over(db: Database, name: str, former: str | None, writer: str) -> bool:
    """False if another conductor was quicker."""
    update = _table.update().where(_table.c.name == name, _table.c.writer == former)
    return db.write(lambda connection: connection.execute(update, {"writer": writer}).rowcount > 0)


def ports(db: Database, switch: str | None = None) -> list[SwitchPort]:
    """Those of one switch, or of all."""
    statement = _PORTS.params(switch=switch) if switch else _ports.select()
    with db.read() as connection:
        return [SwitchPort(*row) for row in connection.execute(statement)]


def port(db: Database, switch: str, port_id: str) -> SwitchPort | None:
    with db.read() as connection:
        row = connection.execute(_PORT, {"switch": switch, "port_id": port_id}).first()
    return SwitchPort(*row) if row else None


def vifs_in_error(db: Database, switch: str) -> set[str]:
    """The ids of those whose node has a port on this switch."""
    with db.read() as connection:
        return set(connection.execute(_IN_ERROR, {"switch": switch}).scalars())


def waiting(db: Database) -> set[tuple[str, int]]:
    """For each thing that waits for a writer, its switch and a number that tells it apart."""
    with db.read() as connection:
        return {(switch, number) for switch, number in connection.execute(_WAITING)}


def requests(db: Database, switch: str) -> list[Request]:
    with db.read() as connection:
        return [Request(*row) for row in connection.execute(_REQUESTS, {"switch": switch})]


def request(db: Database, wanted: Collection[tuple[str, str | None]]) -> list[int]:
    """Queue a request for each switch and port, and return their ids."""

    def write(connection: sa.Connection) -> list[int]:
        insert = _requests.insert()
        done = [connection.execute(insert, {"switch": s, "port_id": p}) for s, p in wanted]
        return [key for each in done for key in each.inserted_primary_key or ()]

    return db.write(write)


def withdraw(db: Database, ids: Collection[int]) -> None:
    db.write(lambda connection: _delete_requests(connection, ids))


def _delete_requests(connection: sa.Connection, ids: Collection[int]) -> None:
    if ids:
        connection.execute(_requests.delete().where(_requests.c.id.in_(ids)))


def store(
    db: Database,
    switch: Switch,
    marked: Sequence[SwitchPort] = (),
    answered: Sequence[SwitchPort] = (),
    served: Collection[int] = (),
) -> bool:
    """Store what a writer found. False, with nothing stored, if it is the writer no longer.

    The ports `marked` have their `in_effect` and `written` stored. Those `answered` leave the
    queue with their `refusal`, unless their node has asked again since.
    """
    update = _table.update().where(_table.c.name == switch.name, _table.c.writer == switch.writer)
    marks = [{"_uuid": p.uuid, "in_effect": p.in_effect, "written": p.written} for p in marked]
    answers = [{"_uuid": p.uuid, "_queued": p.queued, "refusal": p.refusal} for p in answered]

    def write(connection: sa.Connection) -> bool:
        if not connection.execute(update, {key: getattr(switch, key) for key in _FOUND}).rowcount:
            return False
        for statement, rows in ((_MARK, marks), (_ANSWER, answers)):
            if rows:
                connection.execute(statement, rows)
        _delete_requests(connection, served)
        return True

    return db.write(write)
