"""Create and change many nodes with their NICs in one request."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ironic_vif.api import patch, versions
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import network, node_fields, nodes, portgroups, ports, traits
from ironic_vif.api.web import shapes
from ironic_vif.api.web.routing import accepts
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.keys import LEGACY_KEY
from ironic_vif.model.records import Json, Node, Port, Portgroup

MOST_NODES = 500
MOST_NICS = 5000
DEFAULT_DRIVER = "manual-management"

_NODE_FIELDS = (
    "uuid name driver network_interface resource_class owner lessee conductor_group shard "
    "description driver_info properties extra"
)
_MIRROR = shapes.Shape(
    "mirror", ("target", "vifs"), **{key: network.SETTINGS.kinds[key] for key in ("target", "vifs")}
)
_NODE = shapes.Shape(
    "A node",
    **{field: node_fields.NEW.kinds[field] for field in _NODE_FIELDS.split()},
    managed=shapes.BOOLEAN,
    traits=traits.TRAITS,
    mirror=shapes.Kind(_MIRROR.parse),
    ports=shapes.LIST,
    portgroups=shapes.LIST,
)
_DEFAULTS = shapes.Shape("defaults", driver=shapes.TEXT, network_interface=shapes.TEXT)
_BODY = shapes.Shape("The body", ("nodes",), nodes=shapes.LIST, defaults=shapes.OBJECT)


def _own(kinds: dict[str, shapes.Kind]) -> dict[str, shapes.Kind]:
    """A NIC's place in the request says which node and bond it belongs to."""
    linked = ("node_uuid", "portgroup_uuid")
    return {"uuid": shapes.UUID, **{k: v for k, v in kinds.items() if k not in linked}}


_PORTGROUP = shapes.Shape("A portgroup", **_own(portgroups.WRITABLE))
_PORT = shapes.Shape(
    "A port", ("address",), portgroup=shapes.whole_number(0), **_own(ports.WRITABLE)
)
_BLANK_PORT, _BLANK_PORTGROUP = Port(), Portgroup()


def _nic_values(values: Json, blank: Port | Portgroup) -> Json:
    if values.get("uuid", "") is None:
        del values["uuid"]
    # An import attaches nothing.
    if values.get("extra"):
        values["extra"].pop(LEGACY_KEY, None)
    return patch.with_defaults(values, blank)


class _Reader:
    """Puts entries in stored form, and goes on after a problem so as to find them all."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.problems: list[Json] = []

    @contextlib.contextmanager
    def _noting(self, *place: int | str) -> Iterator[None]:
        try:
            yield
        except errors.Invalid as problem:
            self.problems.append({"place": place, "message": str(problem)})

    def node(self, place: int, given: Any) -> Json | None:
        known = len(self.problems)
        entry: Json = {"place": place, "portgroups": [], "ports": []}
        nested = given if isinstance(given, dict) else {}
        groups, nics = (
            value if isinstance(value := nested.get(key), list) else []
            for key in ("portgroups", "ports")
        )
        for index, group in enumerate(groups):
            with self._noting(place, "portgroups", index):
                entry["portgroups"].append(_nic_values(_PORTGROUP.parse(group), _BLANK_PORTGROUP))
        for index, port in enumerate(nics):
            with self._noting(place, "ports", index):
                entry["ports"].append(self._port(port, len(groups)))
        with self._noting(place):
            values = _NODE.parse(given)
            entry["mirror"] = values.pop("mirror", None)
            values = {
                field: value
                for field, value in values.items()
                if field not in ("ports", "portgroups")
                if value is not None or field not in ("uuid", "driver", "managed")
            }
            if not (values.get("uuid") or values.get("name") or nics):
                raise errors.Invalid("A node needs a name, a UUID or a port to be known by.")
            entry["values"] = nodes.checked(self._call, values, Node())
        return entry if len(self.problems) == known else None

    def _port(self, given: Any, groups: int) -> Json:
        values = _PORT.parse(given)
        member = {"portgroup": values.pop("portgroup")} if "portgroup" in values else {}
        if member.get("portgroup") is not None and member["portgroup"] >= groups:
            raise errors.Invalid("portgroup must be a place in the node's portgroups, from 0.")
        return {"values": _nic_values(values, _BLANK_PORT), **member}


def _defaults(call: Call, given: Json) -> Json:
    drivers = CONF.enabled_hardware_types
    values = {
        "driver": DEFAULT_DRIVER if DEFAULT_DRIVER in drivers else drivers[0],
        "network_interface": None,
        "resource_class": CONF.default_resource_class,
        **{field: value for field, value in _DEFAULTS.parse(given).items() if value},
    }
    return nodes.checked(call, values, Node())


@accepts(dry_run=shapes.BOOLEAN)
def post(call: Call) -> Json:
    call.minor = versions.MAXIMUM
    body, reader = _BODY.parse(call.body), _Reader(call)
    if len(body["nodes"]) > MOST_NODES:
        raise errors.TooLarge(f"A request holds at most {MOST_NODES} nodes.")
    entries = [entry for pair in enumerate(body["nodes"]) if (entry := reader.node(*pair))]
    if sum(len(entry["ports"]) + len(entry["portgroups"]) for entry in entries) > MOST_NICS:
        raise errors.TooLarge(f"A request holds at most {MOST_NICS} ports and portgroups.")
    request = {
        "nodes": entries,
        "defaults": _defaults(call, body.get("defaults") or {}),
        "dry_run": bool(call.query.get("dry_run") or reader.problems),
    }
    result = call.conductors.call(
        call.caller,
        lambda context: call.conductors.rpc.inventory_import(context, request),
        writes=not request["dry_run"],
    )
    problems = [*reader.problems, *result["problems"]]
    if problems and not call.query.get("dry_run"):
        place = "/".join(map(str, problems[0]["place"]))
        raise errors.Invalid(
            f"nodes/{place}: {problems[0]['message']} A dry run lists all problems."
        )
    return {"counts": result["counts"], "problems": problems}
