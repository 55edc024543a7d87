"""Open vSwitch, through its database. A batch is one transaction."""

import re
import time
from collections.abc import Mapping
from typing import Any

from ovs import stream
from ovsdbapp import exceptions
from ovsdbapp.backend.ovs_idl import command, connection, idlutils, transaction
from ovsdbapp.schema.open_vswitch import impl_idl

from ironic_vif.conf import CONF
from ironic_vif.model.switches import Aggregation, PortState
from ironic_vif.switch import diff
from ironic_vif.switch.base import Batch, Refused, SwitchDriver, Unreachable, UplinkChange
from ironic_vif.switch.drivers import open_vswitch
from ironic_vif.switch.drivers.open_vswitch import APPLY_SECONDS, FORWARDING, NOT_APPLYING, OvsPort

_ADDRESS = re.compile(r"unix:.+|(tcp|ssl):.+:\d+")
_COLUMNS = {
    "Open_vSwitch": ["cur_cfg", "next_cfg", "bridges"],
    "Bridge": ["name", "ports"],
    "Port": ["name", "interfaces", "lacp", "bond_mode", "other_config", *FORWARDING],
    "Interface": ["name", "ofport"],
}
_BONDING: dict[str, dict[str, Any]] = {
    # Until the server speaks LACP, one member works as a plain port.
    Aggregation.LACP: {
        "lacp": "active",
        "bond_mode": "balance-tcp",
        "other_config": {"lacp-fallback-ab": "true", "lacp-time": "fast"},
    },
    Aggregation.STATIC: {"bond_mode": "balance-slb"},
}


class OvsdbDriver(SwitchDriver):
    makes_bonds = True

    def __init__(self, name: str, keys: Mapping[str, str], timeout: float) -> None:
        super().__init__(name, keys, timeout)
        if unknown := sorted(keys.keys() - {"connection"}):
            raise ValueError(f"has the key {unknown[0]}, which the ovsdb driver does not take")
        self._address = keys.get("connection", "")
        if not _ADDRESS.fullmatch(self._address):
            raise ValueError("needs a connection: unix:PATH, tcp:HOST:PORT or ssl:HOST:PORT")
        if self._address.startswith("ssl:"):
            _use_certificates()
        self.closes_ports = self.isolates = True
        self._api: Any = None
        self._identity = ""

    def read(self) -> Mapping[str, PortState]:
        if self._api:
            try:
                return self._read()
            except Unreachable:
                # The switch may have restarted since the connection was last used.
                self.close()
        self._connect()
        return self._read()

    def identity(self) -> str:
        return self._identity

    def apply(self, batch: Batch) -> None:
        try:
            _Apply(self._api, batch, self._identity).execute(check_error=True)
        except exceptions.TimeoutException:
            raise Unreachable("The transaction did not end in time.") from None
        except RuntimeError as failure:
            # ovsdbapp has one class for the server's refusal and for running out of retries.
            kind = Refused if str(failure).startswith("OVSDB Error") else Unreachable
            raise kind(str(failure)) from None

    def close(self) -> None:
        api, self._api = self._api, None
        if api:
            api.ovsdb_connection.stop(timeout=0)

    def _connect(self) -> None:
        try:
            helper = idlutils.get_schema_helper(self._address, "Open_vSwitch")
            for table, columns in _COLUMNS.items():
                helper.register_columns(table, columns)
            idl = connection.OvsdbIdl(self._address, helper)
            self._api = _Api(connection.Connection(idl, self.timeout), auto_index=False)
        except Exception:
            # Older versions of ovsdbapp raise a bare Exception here.
            raise Unreachable("Its database takes no connection.") from None

    def _read(self) -> Mapping[str, PortState]:
        api, until = self._api, time.monotonic() + min(APPLY_SECONDS, self.timeout / 2)
        while True:
            # The API's own kind of transaction would write, and a verified switch is only read.
            reading = transaction.Transaction(api, api.ovsdb_connection, check_error=True)
            read = reading.add(_Read(api))
            try:
                reading.commit()
            except exceptions.TimeoutException:
                raise Unreachable("Its database did not answer in time.") from None
            if read.result is not None:
                self._identity, states = read.result
                return dict(states)
            if time.monotonic() > until:
                raise Unreachable(NOT_APPLYING)
            time.sleep(0.02)


def _use_certificates() -> None:
    """The library keeps one set for the whole process."""
    options = CONF.switch
    if not (options.ovsdb_key_file and options.ovsdb_cert_file and options.ovsdb_ca_file):
        raise ValueError(
            "needs [switch] ovsdb_key_file, ovsdb_cert_file and ovsdb_ca_file for ssl:"
        )
    stream.Stream.ssl_set_private_key_file(options.ovsdb_key_file)
    stream.Stream.ssl_set_certificate_file(options.ovsdb_cert_file)
    stream.Stream.ssl_set_ca_cert_file(options.ovsdb_ca_file)


class _Api(impl_idl.OvsdbIdl):  # type: ignore[misc]
    # Hides the base class's property, which keeps one connection for all instances.
    ovsdb_connection = None


def _one(values: list[Any]) -> Any:
    return values[0] if values else None


def _port(row: Any) -> OvsPort:
    interfaces = {each.name: each.ofport not in ([], [-1]) for each in row.interfaces}
    columns = _one(row.vlan_mode), _one(row.tag), row.trunks, row.cvlans, row.protected
    return OvsPort(row.name, *columns, _one(row.lacp), interfaces)


def _identity(api: Any) -> str:
    return open_vswitch.identity(next(iter(api.tables["Open_vSwitch"].rows), None))


class _Read(command.BaseCommand):  # type: ignore[misc]
    """Its result is None while the daemon lags behind the database."""

    def run_idl(self, txn: Any) -> None:
        # The tables are a copy. A round trip proves that the server is there, and the copy current.
        txn.add_op({"op": "comment", "comment": "ironic-vif reads"})
        if txn.commit_block() not in (txn.SUCCESS, txn.UNCHANGED):
            raise Unreachable("The connection to its database was lost.")
        tables = self.api.tables
        if any(row.cur_cfg >= row.next_cfg for row in tables["Open_vSwitch"].rows.values()):
            rows = tables["Port"].rows.values()
            self.result = _identity(self.api), [s for row in rows for s in _port(row).states()]


class _Apply(command.BaseCommand):  # type: ignore[misc]
    """ovsdbapp runs it again if a row that it verifies has changed, or the connection was lost."""

    def __init__(self, api: Any, batch: Batch, identity: str) -> None:
        super().__init__(api)
        self._batch, self._identity = batch, identity

    def run_idl(self, txn: Any) -> None:
        self._batch.check_deadline()
        if _identity(self.api) != self._identity:
            raise Refused("Another device has taken its place since it was read.")
        # By the name of each interface: its bridge, its port and itself.
        self._homes = {
            interface.name: (bridge, port, interface)
            for bridge in self.api.tables["Bridge"].rows.values()
            for port in bridge.ports
            for interface in port.interfaces
        }
        replaced, made = {}, set()
        for change in self._batch.ports:
            bridge, row, _ = self._home(change.port_id)
            for column in ("interfaces", *FORWARDING):
                row.verify(column)
            if not diff.bond_fits(_port(row).state().bond, change.wanted.bond):
                replaced[row.uuid] = bridge, row
                if (members := _members(change.port_id, change.wanted)) in made:
                    continue
                made.add(members)
                row = self._new_port(txn, members, change.wanted)
            for column, value in open_vswitch.columns(change.wanted).items():
                setattr(row, column, [] if value is None else value)
        for bridge, row in replaced.values():
            bridge.delvalue("ports", row)
            row.delete()
        for uplink in self._batch.uplinks:
            self._change_uplink(uplink)

    def _home(self, name: str) -> tuple[Any, Any, Any]:
        if name not in self._homes:
            raise Refused(f"It has no port {name}.")
        return self._homes[name]

    def _new_port(self, txn: Any, members: tuple[str, ...], wanted: PortState) -> Any:
        bridges, _, interfaces = zip(*map(self._home, members), strict=True)
        if len({bridge.uuid for bridge in bridges}) > 1:
            raise Refused(f"The ports {' and '.join(members)} are on different bridges.")
        row = txn.insert(self.api.tables["Port"])
        row.name, row.interfaces = members[0], list(interfaces)
        if wanted.bond and wanted.bond.aggregation in _BONDING:
            if len(members) > 1:
                row.name = wanted.bond.name or f"bond-{members[0]}"
            for column, value in _BONDING[wanted.bond.aggregation].items():
                setattr(row, column, value)
        bridges[0].addvalue("ports", row)
        return row

    def _change_uplink(self, change: UplinkChange) -> None:
        rows = self.api.tables["Port"].rows.values()
        named = next((row for row in rows if row.name == change.port_id), None)
        row = named or self._home(change.port_id)[1]
        row.verify("trunks")
        row.trunks = open_vswitch.uplink_trunks(row.trunks, change.add, change.remove)


def _members(port_id: str, wanted: PortState) -> tuple[str, ...]:
    bond = wanted.bond
    return bond.members if bond and bond.aggregation in _BONDING else (port_id,)
