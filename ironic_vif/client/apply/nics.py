"""Foresee which NIC a VIF will get, by the ranking that the service uses."""

import dataclasses
from collections.abc import Collection
from typing import Any, TypeVar

from ironic_vif.client.api import Api, path
from ironic_vif.client.failure import Failure
from ironic_vif.client.neutron import Network
from ironic_vif.model import selection
from ironic_vif.model.records import Json, Port, Portgroup

N = TypeVar("N", Port, Portgroup)


def _record(kind: type[N], item: Json) -> N:
    values: dict[str, Any] = {"dynamic": item.get("dynamic_portgroup", False), **item}
    return kind(**{f.name: values[f.name] for f in dataclasses.fields(kind) if f.name in values})


class Forecast:
    def __init__(self, api: Api, node: Json, staying: Collection[Json]) -> None:
        below = path("nodes", node["uuid"])
        self._held = {each["port_uuid"] or each["portgroup_uuid"]: each["id"] for each in staying}
        self._needs_link = node["network_interface"] == "neutron"
        # Traits may choose otherwise, and even form a bond.
        self._steered = bool(api.get(f"{below}/traits")["traits"])
        ports = [_record(Port, each) for each in api.each(f"{below}/ports/detail", "ports")]
        bonded = any(port.portgroup_uuid for port in ports)
        listed = api.each(f"{below}/portgroups/detail", "portgroups") if bonded else ()
        self._ports, self._groups = selection.without_idle_dynamic_groups(
            ports, [_record(Portgroup, each) for each in listed], self._held
        )

    def take(self, network: Network) -> str | None:
        """The MAC address of the next VIF's NIC; None unless it is certain."""
        required = selection.Requirements(list(network.segments or ()), self._needs_link)
        ranked = selection.rank(self._ports, self._groups, self._held, required)
        usable = [each.nic for each in ranked if each.reason is None]
        if not usable:
            raise Failure(f"No NIC can take {network.name}: {selection.explain(ranked, required)}.")
        self._held[usable[0].uuid] = f"on {network.name}"
        cabled = {
            port.physical_network for nic in usable for port in selection.members(nic, self._ports)
        }
        # Which of several segments serves the port is Neutron's to say.
        open_choice = len(cabled) > 1 and (network.segments is None or len(network.segments) > 1)
        return None if open_choice or self._steered else usable[0].address
