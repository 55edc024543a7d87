"""Put the entries of an import in the form that a conductor stores."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ironic_vif.api.changes import nodes, patch
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import inventory as schemas
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.keys import LEGACY_KEY
from ironic_vif.model.records import Json, Node, Port, Portgroup

DEFAULT_DRIVER = "manual-management"

_BLANK_PORT, _BLANK_PORTGROUP = Port(), Portgroup()


def _without_fingerprint(entry: Json, values: Json) -> Json:
    """It goes beside the values, under the UUID of the record that was exported."""
    if (fingerprint := values.pop("fingerprint", None)) and values.get("uuid"):
        entry["fingerprints"][values["uuid"]] = fingerprint
    return values


def _nic_values(values: Json, blank: Port | Portgroup) -> Json:
    if values.get("uuid", "") is None:
        del values["uuid"]
    # An import attaches nothing.
    if values.get("extra"):
        values["extra"].pop(LEGACY_KEY, None)
    return patch.with_defaults(values, blank)


class EntryReader:
    """Puts entries in stored form, and goes on after a problem so as to find them all."""

    def __init__(self, context: RequestContext) -> None:
        self._context = context
        self.problems: list[Json] = []

    @contextlib.contextmanager
    def _noting(self, *place: int | str) -> Iterator[None]:
        try:
            yield
        except errors.Invalid as problem:
            self.problems.append({"place": place, "message": str(problem)})

    def node(self, place: int, given: Any) -> Json | None:
        known = len(self.problems)
        entry: Json = {"place": place, "portgroups": [], "ports": [], "fingerprints": {}}
        nested = given if isinstance(given, dict) else {}
        groups, nics = (
            value if isinstance(value := nested.get(key), list) else []
            for key in ("portgroups", "ports")
        )
        for index, group in enumerate(groups):
            with self._noting(place, "portgroups", index):
                values = _without_fingerprint(entry, schemas.PORTGROUP.validate(group))
                entry["portgroups"].append(_nic_values(values, _BLANK_PORTGROUP))
        for index, port in enumerate(nics):
            with self._noting(place, "ports", index):
                values = _without_fingerprint(entry, schemas.PORT.validate(port))
                entry["ports"].append(self._port(values, len(groups)))
        with self._noting(place):
            values = _without_fingerprint(entry, schemas.NODE.validate(given))
            entry["mirror"] = values.pop("mirror", None)
            if "rack" in values:
                entry["rack"] = values.pop("rack")
            values = {
                field: value
                for field, value in values.items()
                if field not in ("ports", "portgroups")
                if value is not None or field not in ("uuid", "driver", "managed")
            }
            if not (values.get("uuid") or values.get("name") or nics):
                raise errors.Invalid("A node needs a name, a UUID or a port to be known by.")
            entry["values"] = nodes.checked(self._context, values, Node())
        return entry if len(self.problems) == known else None

    def _port(self, values: Json, groups: int) -> Json:
        member = {"portgroup": values.pop("portgroup")} if "portgroup" in values else {}
        if member.get("portgroup") is not None and member["portgroup"] >= groups:
            raise errors.Invalid("portgroup must be a place in the node's portgroups, from 0.")
        return {"values": _nic_values(values, _BLANK_PORT), **member}


def defaults(context: RequestContext, given: Json) -> Json:
    drivers = CONF.enabled_hardware_types
    values = {
        "driver": DEFAULT_DRIVER if DEFAULT_DRIVER in drivers else drivers[0],
        "network_interface": None,
        "resource_class": CONF.default_resource_class,
        **{field: value for field, value in given.items() if value},
    }
    return nodes.checked(context, values, Node())
