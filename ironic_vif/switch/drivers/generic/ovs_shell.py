"""Open vSwitch in a shell: a batch is one ovs-vsctl, and so one transaction."""

import json
import math
import re
import shlex
import time
from collections.abc import Mapping, Sequence
from typing import Any

from ironic_vif.model.records import Json
from ironic_vif.model.switches import PortState
from ironic_vif.switch.base import Batch, Refused, Unreachable
from ironic_vif.switch.drivers import open_vswitch
from ironic_vif.switch.drivers.generic.dialect import LONGEST_ERROR, Dialect
from ironic_vif.switch.drivers.open_vswitch import APPLY_SECONDS, FORWARDING, NOT_APPLYING, OvsPort

_TABLES = {
    "Open_vSwitch": "_uuid,cur_cfg,next_cfg",
    "Bridge": "name,ports",
    "Port": ",".join(("_uuid", "name", "lacp", "interfaces", *FORWARDING)),
    "Interface": "_uuid,name,ofport",
}
_STATUS = r"status=(\d+)\s"
_TABLE = re.compile(r'\{"data":.*\}')
_ERROR = re.compile(r"ovs-vsctl: (.*)")
_LEARNT = re.compile(r"^\s*(\d+)\s+\d+\s+([0-9a-f:]{17})\s", re.MULTILINE)


class OvsShell(Dialect):
    isolates = True

    def read(self, session: Any) -> Mapping[str, PortState]:
        tables = self._tables(session)
        interfaces = {_one(row["_uuid"]): row for row in tables["Interface"]}
        self._identity = open_vswitch.identity(_one(tables["Open_vSwitch"][0]["_uuid"]))
        ports = [_port(row, interfaces) for row in tables["Port"]]
        self._ports = {name: port for port in ports for name, _ in port.states()}
        return dict(each for port in ports for each in port.states())

    def identity(self, session: Any) -> str | None:
        return self._identity

    def commands(self, batch: Batch) -> list[str]:
        commands = []
        for change in batch.ports:
            commands.append(self._set(change.port_id, open_vswitch.columns(change.wanted)))
        for uplink in batch.uplinks:
            port = self._ports[uplink.port_id]
            trunks = open_vswitch.uplink_trunks(port.trunks, uplink.add, uplink.remove)
            for verb, some, others in (
                ("add", trunks, port.trunks),
                ("remove", port.trunks, trunks),
            ):
                numbers = sorted({*some} - {*others})
                commands += (f"{verb} port {shlex.quote(port.name)} trunks {n}" for n in numbers)
        return commands

    def _set(self, port_id: str, columns: Json) -> str:
        values = (f"{k}={json.dumps([] if v is None else v)}" for k, v in columns.items())
        return shlex.join(["set", "port", self._ports[port_id].name, *values])

    def send(self, session: Any, commands: list[str]) -> None:
        self._vsctl(session, commands)

    def addresses(self, session: Any) -> Sequence[tuple[str, str]] | None:
        tables = self._tables(session)
        ports, interfaces = (
            {_one(row["_uuid"]): row for row in tables[name]} for name in ("Port", "Interface")
        )
        found = []
        for bridge in tables["Bridge"]:
            own = [
                interfaces[i] for p in _all(bridge["ports"]) for i in _all(ports[p]["interfaces"])
            ]
            names = {_one(each["ofport"]): each["name"] for each in own}
            _, output = self._run(session, f"ovs-appctl fdb/show {shlex.quote(bridge['name'])}")
            found += [(mac, names[int(n)]) for n, mac in _LEARNT.findall(output) if int(n) in names]
        return found

    def _tables(self, session: Any) -> dict[str, list[Json]]:
        commands = [f"--columns={columns} list {name}" for name, columns in _TABLES.items()]
        until = time.monotonic() + min(APPLY_SECONDS, self._timeout / 2)
        while True:
            try:
                output = self._vsctl(session, commands, "--format=json")
            except Refused as failure:
                raise Unreachable(str(failure)) from None
            tables = {
                name: [dict(zip(table["headings"], row, strict=True)) for row in table["data"]]
                for name, table in zip(
                    _TABLES, map(json.loads, _TABLE.findall(output)), strict=True
                )
            }
            if any(row["cur_cfg"] >= row["next_cfg"] for row in tables["Open_vSwitch"]):
                return tables
            if time.monotonic() > until:
                raise Unreachable(NOT_APPLYING)

    def _vsctl(self, session: Any, commands: Sequence[str], options: str = "") -> str:
        # A terminal takes only short lines.
        joined = "".join(f" \\\n-- {each}" for each in commands)
        limit = math.ceil(self._timeout)
        status, output = self._run(session, f"ovs-vsctl --timeout={limit} {options}{joined}")
        if status == 0:
            return output
        said = _ERROR.search(output)
        text = f"It answered {said[1].strip()[:LONGEST_ERROR]!r}." if said else ""
        if status == 1 and said and "database connection failed" not in text:
            raise Refused(text)
        raise Unreachable(text or f"ovs-vsctl ended with the status {status}.")

    def _run(self, session: Any, command: str) -> tuple[int, str]:
        # In brackets, a command that is cut off on its way is not run.
        session.write_channel(f"({command}); echo status=$?\n")
        output = session.read_until_pattern(r"status=\d+\s", read_timeout=self._timeout)
        return int(re.findall(_STATUS, output)[-1]), output


def _port(row: Json, interfaces: Mapping[str, Json]) -> OvsPort:
    members = [interfaces[each] for each in _all(row["interfaces"])]
    is_open = {each["name"]: _one(each["ofport"]) not in (None, -1) for each in members}
    columns = _one(row["vlan_mode"]), _one(row["tag"]), _all(row["trunks"]), _all(row["cvlans"])
    return OvsPort(row["name"], *columns, row["protected"], _one(row["lacp"]), is_open)


def _all(value: Any) -> list[Any]:
    """OVSDB writes a set as ["set", [...]], a set of one as its item, and a UUID as a pair."""
    items = value[1] if isinstance(value, list) and value[0] == "set" else [value]
    return [each[1] if isinstance(each, list) else each for each in items]


def _one(value: Any) -> Any:
    return next(iter(_all(value)), None)
