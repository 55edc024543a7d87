"""The tables. Their columns match the fields of ironic_vif.model.records, in order."""

import dataclasses
import json
import operator
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from ironic_vif.model import records
from ironic_vif.model.switches import Lag, PortState, Segment, Settings

_MYSQL = ("mysql", "mariadb")
# Half the cost of json.loads, which also looks for white space that we never write.
_decode = json.JSONDecoder().raw_decode


class JsonText(sa.TypeDecorator[Any]):
    """JSON as plain text, which all three databases keep exactly as it was given."""

    impl = sa.Text
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[Any]:
        return mysql.LONGTEXT() if dialect.name in _MYSQL else sa.Text()

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        if value is None:
            return None
        # Most values are empty, and parsing them would dominate a page's cost.
        return {} if value == "{}" else [] if value == "[]" else _decode(value)[0]


class TypedText(JsonText):
    """A value of the model as JSON. `load` takes the whole JSON, and `dump` each object in it."""

    cache_ok = True

    def __init__(self, load: Callable[[Any], Any], dump: Callable[[Any], Any]) -> None:
        super().__init__()
        self.load, self.dump = load, dump

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value, default=self.dump)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return value and self.load(_decode(value)[0])


def _fields(value: Any) -> records.Json:
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def _wiring(data: records.Json) -> records.Wiring:
    bond = data.pop("bond", None)
    return records.Wiring(**data, bond=bond and records.Bond(**bond))


def _port_vifs(data: records.Json) -> dict[str, records.PortVif]:
    return {
        vif_id: records.PortVif(tuple(Segment(*each) for each in vif["segments"]), vif["leaving"])
        for vif_id, vif in data.items()
    }


CALLER = TypedText(lambda data: records.Caller(*data), lambda c: [c.request_id, c.name, c.project])
WIRING = TypedText(_wiring, _fields)
SWITCH_WRITES = TypedText(lambda data: [records.SwitchWrite(**each) for each in data], _fields)
SETTINGS = TypedText(lambda data: Settings(**data), _fields)
READING = TypedText(
    lambda data: {k: PortState.from_json(v) for k, v in data.items()}, PortState.as_json
)
LAG = TypedText(Lag.from_json, Lag.as_json)
PORT_VIFS = TypedText(_port_vifs, _fields)


def string(length: int) -> sa.types.TypeEngine[str]:
    """Text that compares and sorts by code point everywhere."""
    return sa.String(length).with_variant(sa.String(length, collation="C"), "postgresql")


ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
UUID = string(36)
MAC = string(17)
WORD = string(32)
NAME = string(255)
PROSE = (
    sa.Text()
    .with_variant(mysql.MEDIUMTEXT(), *_MYSQL)
    .with_variant(sa.Text(collation="C"), "postgresql")
)
MOMENT = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), *_MYSQL)
# Seconds since 1970 on the database's clock.
SECONDS = sa.Double[float]()

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)


def _required(name: str, *kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *kind, nullable=False, **options)


def _table(name: str, *parts: Any) -> sa.Table:
    return sa.Table(
        name,
        metadata,
        sa.Column("id", ID, primary_key=True),
        _required("uuid", UUID, unique=True),
        *parts,
        _required("created_at", MOMENT),
        sa.Column("updated_at", MOMENT),
    )


chassis = _table("chassis", sa.Column("description", NAME), _required("extra", JsonText))

nodes = _table(
    "nodes",
    sa.Column("name", NAME, unique=True),
    _required("driver", NAME),
    _required("network_interface", NAME),
    sa.Column("chassis_uuid", UUID, sa.ForeignKey("chassis.uuid"), index=True),
    sa.Column("instance_uuid", UUID, unique=True),
    sa.Column("instance_name", NAME),
    sa.Column("resource_class", string(80), index=True),
    sa.Column("owner", NAME, index=True),
    sa.Column("lessee", NAME, index=True),
    sa.Column("description", PROSE),
    _required("conductor_group", NAME),
    sa.Column("shard", NAME, index=True),
    sa.Column("parent_node", UUID, index=True),
    _required("maintenance", sa.Boolean),
    sa.Column("maintenance_reason", PROSE),
    _required("protected", sa.Boolean),
    _required("retired", sa.Boolean),
    _required("extra", JsonText),
    _required("properties", JsonText),
    _required("driver_info", JsonText),
    _required("instance_info", JsonText),
    _required("traits", JsonText),
    _required("labels", JsonText),
    _required("provision_state", WORD),
    sa.Column("provision_updated_at", MOMENT),
    sa.Column("last_error", PROSE),
    _required("managed", sa.Boolean),
    _required("network_target", WORD),
    _required("network_state", WORD, index=True),
    sa.Column("network_reason", PROSE),
    sa.Column("network_failure", PROSE),
    _required("dhcp_options", JsonText),
    sa.Column("withdrawn_ports", JsonText),
    sa.Column("lost_vifs", JsonText),
    _required("move_is_repair", sa.Boolean, server_default=sa.false()),
    sa.Column("moved_by", CALLER),
    _required("restored", sa.Boolean, server_default=sa.false()),
    _required("generation", sa.BigInteger),
    sa.Column("lease_holder", UUID),
    sa.Column("due_at", SECONDS, index=True),
    sa.Column("attention_at", SECONDS, index=True),
    sa.Column("usage_at", SECONDS),
)

portgroups = _table(
    "portgroups",
    _required("node_uuid", UUID, sa.ForeignKey("nodes.uuid"), index=True),
    sa.Column("name", NAME, unique=True),
    sa.Column("address", MAC, unique=True),
    _required("mode", NAME),
    _required("standalone_ports_supported", sa.Boolean),
    sa.Column("physical_network", string(64)),
    sa.Column("category", string(80)),
    _required("dynamic", sa.Boolean),
    _required("properties", JsonText),
    _required("extra", JsonText),
)

ports = _table(
    "ports",
    _required("node_uuid", UUID, sa.ForeignKey("nodes.uuid"), index=True),
    sa.Column("portgroup_uuid", UUID, sa.ForeignKey("portgroups.uuid"), index=True),
    sa.Column("name", NAME, unique=True),
    _required("address", MAC, unique=True),
    sa.Column("physical_network", string(64)),
    _required("pxe_enabled", sa.Boolean),
    _required("is_smartnic", sa.Boolean),
    _required("available_for_dynamic_portgroup", sa.Boolean),
    sa.Column("description", NAME),
    sa.Column("vendor", string(32)),
    sa.Column("category", string(80)),
    _required("local_link_connection", JsonText),
    _required("extra", JsonText),
)

attachments = _table(
    "attachments",
    _required("node_uuid", UUID, sa.ForeignKey("nodes.uuid"), index=True),
    sa.Column("port_uuid", UUID, sa.ForeignKey("ports.uuid")),
    sa.Column("portgroup_uuid", UUID, sa.ForeignKey("portgroups.uuid")),
    sa.Column("address", MAC, index=True),
    _required("purpose", WORD),
    _required("tag", sa.Integer, server_default="0"),
    sa.Column("holds_nic", sa.Boolean, server_default=sa.true()),
    _required("declared", sa.Boolean, server_default=sa.false()),
    sa.Column("vif_id", NAME),
    _required("project", NAME, server_default=""),
    sa.Column("lessee", NAME),
    _required("vif", JsonText),
    _required("via_extra", sa.Boolean),
    _required("accepted", sa.Boolean),
    _required("goal", WORD),
    _required("state", WORD, index=True),
    sa.Column("reason", PROSE),
    sa.Column("failure", string(64)),
    _required("wired", sa.Boolean),
    sa.Column("applied", WIRING),
    _required("generation", sa.BigInteger, server_default="0"),
    sa.Column("conditions", JsonText),
    sa.Column("details", JsonText),
    sa.Column("sent", JsonText, key="binding"),
    sa.Column("seen", WORD, key="port_digest"),
    _required("borrowed", JsonText, key="values_we_set"),
    sa.Column("fence", sa.BigInteger, key="unconfirmed_revision"),
    sa.Column("switch_writes", SWITCH_WRITES),
    sa.Column("subports_until", SECONDS),
    sa.Column("dhcp_vouched", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("dhcp_wait_until", SECONDS),
    sa.Column("create_open_until", SECONDS),
    sa.Column("queued_on", UUID, index=True),
    _required("has_slot", sa.Boolean, server_default=sa.false()),
    sa.Column("deadline", SECONDS),
    sa.Column("next_try_at", SECONDS),
    _required("failed_tries", sa.Integer),
    sa.Column("started_at", SECONDS),
    sa.Column("asked_by", CALLER),
    sa.Index(None, "purpose", "state"),
    sa.UniqueConstraint("vif_id", "project"),
    sa.UniqueConstraint("port_uuid", "purpose", "tag", "holds_nic"),
    sa.UniqueConstraint("portgroup_uuid", "purpose", "tag", "holds_nic"),
)

# A row is one bind or unbind in flight; the primary key bounds them across conductors.
switch_slots = sa.Table(
    "switch_slots",
    metadata,
    sa.Column("switch", UUID, primary_key=True),
    sa.Column("slot", sa.Integer, primary_key=True, autoincrement=False),
    _required("attachment_uuid", UUID, index=True),
)

switch_port_holds = sa.Table(
    "switch_port_holds",
    metadata,
    sa.Column("write_id", UUID, primary_key=True),
    sa.Column("switch_port", UUID, primary_key=True, index=True),
    _required("until", SECONDS),
)

switches = sa.Table(
    "switches",
    metadata,
    sa.Column("name", string(64), primary_key=True),
    _required("settings", SETTINGS),
    sa.Column("writer", UUID),
    sa.Column("write_until", SECONDS),
    sa.Column("reachable", sa.Boolean),
    sa.Column("reason", PROSE),
    sa.Column("checked_at", SECONDS),
    sa.Column("reading", READING),
    sa.Column("addresses", JsonText),
    _required("uplink_vlans", JsonText),
    sa.Column("device", NAME, unique=True, index=True),
    sa.Column("other_device", NAME),
    _required("restored", sa.Boolean, server_default=sa.false()),
)

stray_vlans = sa.Table(
    "stray_vlans",
    metadata,
    sa.Column("switch", string(64), primary_key=True),
    sa.Column("port_id", NAME, primary_key=True),
    sa.Column("vlan", sa.Integer, primary_key=True, autoincrement=False, index=True),
)

switch_ports = _table(
    "switch_ports",
    _required("node_uuid", UUID, index=True),
    _required("switch", string(64)),
    _required("port_id", NAME),
    _required("vifs", PORT_VIFS),
    sa.Column("bond", LAG),
    _required("siblings", JsonText),
    _required("asked", sa.BigInteger),
    sa.Column("queued", sa.BigInteger, index=True),
    sa.Column("refusal", PROSE),
    _required("in_effect", sa.Boolean),
    sa.UniqueConstraint("switch", "port_id"),
)

# For a switch's writer, from anything but a node's own work: read it, or put a port right.
switch_requests = sa.Table(
    "switch_requests",
    metadata,
    sa.Column("id", ID, primary_key=True),
    _required("switch", string(64)),
    sa.Column("port_id", NAME),
    sqlite_autoincrement=True,
)

# An index of the switch ports on which each attachment may be wired.
wired_ports = sa.Table(
    "wired_ports",
    metadata,
    sa.Column("attachment_uuid", UUID, primary_key=True),
    sa.Column("switch_port", UUID, primary_key=True, index=True),
)

# An index of the subports in each attachment's details.
subports = sa.Table(
    "subports",
    metadata,
    sa.Column("attachment_uuid", UUID, primary_key=True),
    sa.Column("vif_id", UUID, primary_key=True, index=True),
)

# See model/search.py.
search_terms = sa.Table(
    "search_terms",
    metadata,
    sa.Column("node_id", ID, primary_key=True, autoincrement=False),
    sa.Column("record_uuid", UUID, primary_key=True),
    sa.Column("term", string(64), primary_key=True),
    sa.Index("ix_search_terms_term", "term", "node_id"),
    sqlite_with_rowid=False,
)

history = sa.Table(
    "history",
    metadata,
    sa.Column("id", ID, primary_key=True),
    sa.Column("sequence", sa.BigInteger, unique=True),
    _required("uuid", UUID),
    _required("action", WORD),
    sa.Column("state", WORD),
    sa.Column("code", string(64)),
    sa.Column("reason", PROSE),
    _required("node_uuid", UUID, index=True),
    sa.Column("node_name", NAME),
    sa.Column("owner", NAME),
    sa.Column("lessee", NAME),
    sa.Column("attachment_uuid", UUID),
    sa.Column("purpose", WORD),
    sa.Column("vif_id", NAME, index=True),
    sa.Column("port_uuid", UUID),
    sa.Column("portgroup_uuid", UUID),
    sa.Column("address", MAC, index=True),
    sa.Column("links", JsonText),
    sa.Column("generation", sa.BigInteger),
    sa.Column("vlan", sa.Integer),
    sa.Column("network_id", NAME),
    sa.Column("network_name", PROSE),
    sa.Column("fixed_ips", JsonText),
    _required("caller", PROSE),
    _required("request_id", string(64)),
    _required("conductor", NAME),
    _required("created_at", MOMENT),
)

intervals = sa.Table(
    "intervals",
    metadata,
    sa.Column("id", ID, primary_key=True),
    _required("uuid", UUID, unique=True),
    _required("kind", WORD),
    _required("record_uuid", UUID, index=True),
    _required("node_uuid", UUID, index=True),
    sa.Column("node_name", NAME),
    sa.Column("owner", NAME),
    sa.Column("lessee", NAME),
    sa.Column("vif_id", NAME),
    sa.Column("vlan", sa.Integer),
    sa.Column("network_id", NAME),
    sa.Column("network_name", PROSE),
    sa.Column("address", string(64)),
    _required("started_at", MOMENT),
    sa.Column("ended_at", MOMENT, index=True),
)

# One row. See db/history.py.
history_marks = sa.Table(
    "history_marks",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    _required("batches", sa.BigInteger),
    # The place of the newest entry that was pruned.
    _required("pruned", sa.BigInteger),
)

conductors = sa.Table(
    "conductors",
    metadata,
    sa.Column("uuid", UUID, primary_key=True),
    _required("host", NAME),
    _required("started_at", SECONDS),
    _required("seen_at", SECONDS),
    sa.Column("event_at", SECONDS),
    sa.Column("event_owed_since", SECONDS),
    sa.Column("stored_at", SECONDS),
)

TABLE_OF: dict[type, sa.Table] = {
    records.Chassis: chassis,
    records.Node: nodes,
    records.Portgroup: portgroups,
    records.Port: ports,
    records.Attachment: attachments,
    records.SwitchPort: switch_ports,
    records.Switch: switches,
    records.HistoryEntry: history,
    records.Interval: intervals,
    records.Conductor: conductors,
}
_NEW_COLUMNS = {
    kind: [field.name for field in dataclasses.fields(kind) if field.name != "id"]
    for kind in TABLE_OF
}
_NEW_VALUES = {kind: operator.attrgetter(*names) for kind, names in _NEW_COLUMNS.items()}


def insert_values(record: object) -> dict[str, Any]:
    kind = type(record)
    return dict(zip(_NEW_COLUMNS[kind], _NEW_VALUES[kind](record), strict=True))
