"""Show how a node is wired, and find a node by any part of that."""

import argparse
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from ironic_vif.client.api import Api, path
from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit
from ironic_vif.model import addresses
from ironic_vif.model.records import Json
from ironic_vif.model.states import VifState

_COLUMNS = ("node", "bond", "mac", "switch", "switch_port", "vif", "network", "state")


class Branch(NamedTuple):
    text: str
    below: list["Branch"]


def _draw(branches: list[Branch], indent: str = "") -> Iterator[str]:
    for place, branch in enumerate(branches, 1):
        last = place == len(branches)
        yield f"{indent}{'`-- ' if last else '|-- '}{branch.text}"
        yield from _draw(branch.below, indent + ("    " if last else "|   "))


def _words(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def _switch(link: Json) -> str | None:
    return link.get("switch_info") or link.get("switch_id") or link.get("hostname")


def _about(vif: Json) -> list[Branch]:
    """A VIF's subports, and what a VIF that should be on the wire still lacks."""
    lines = [
        _words("subport", each["id"], "VLAN", each["vlan"]) for each in vif.get("subports", ())
    ]
    if vif["state"] in (VifState.BINDING, VifState.ERROR):
        unmet = [each for each in vif.get("conditions", ()) if each["status"] is False]
        lines += [f"waiting for {each['type']}: {each['reason']}" for each in unmet]
    return [Branch(line, []) for line in lines]


def _bond_name(group: Json) -> str:
    return str(group["name"] or group["address"] or group["uuid"])


class Wiring:
    def __init__(self, api: Api, ident: str) -> None:
        self.node = api.get(path("nodes", ident))
        self.name = self.node["name"] or self.node["uuid"]
        below = path("nodes", self.node["uuid"])
        self.network = api.get(f"{below}/network")
        self.ports = list(api.each(f"{below}/ports/detail", "ports"))
        groups = api.each(f"{below}/portgroups/detail", "portgroups")
        self.groups = {group["uuid"]: group for group in groups}

    def _on(self, *nic_uuids: str | None) -> list[Json]:
        records = self.network["vifs"] + self.network["service_ports"]
        return [r for r in records if (r["port_uuid"] or r["portgroup_uuid"]) in nic_uuids]

    def rows(self) -> Iterator[Json]:
        """One for each NIC and VIF on it; a bond's VIF is on each member."""
        for port in self.ports:
            link, group = port["local_link_connection"], self.groups.get(port["portgroup_uuid"])
            for record in self._on(port["uuid"], port["portgroup_uuid"]) or [{}]:
                yield {
                    "node": self.name,
                    "node_uuid": self.node["uuid"],
                    "bond": group and _bond_name(group),
                    "bond_mac": group and group["address"],
                    "mac": port["address"],
                    "switch": _switch(link),
                    "switch_id": link.get("switch_id"),
                    "switch_port": link.get("port_id"),
                    "vif": record.get("id"),
                    "network": record.get("purpose"),
                    "state": record.get("state"),
                }

    def tree(self) -> Iterator[str]:
        network = self.network
        notes = [self.node["network_interface"], "" if network["managed"] else "observed"]
        yield _words(
            f"{self.name} ({', '.join(filter(None, notes))})",
            f"on {network['target']}: {network['state']}",
            network["reason"] and f"({network['reason']})",
        )
        bonds = [
            Branch(
                _words("bond", _bond_name(group), group["mode"]),
                self._vifs(group) + self._ports(uuid),
            )
            for uuid, group in self.groups.items()
        ]
        yield from _draw(bonds + self._ports(None))

    def _ports(self, group_uuid: str | None) -> list[Branch]:
        branches = []
        for port in self.ports:
            if port["portgroup_uuid"] == group_uuid:
                link = port["local_link_connection"]
                about = [port["name"], port["physical_network"], port["pxe_enabled"] and "PXE"]
                cable = link.get("port_id") and _words("->", _switch(link), link["port_id"])
                branches.append(
                    Branch(_words("NIC", port["address"], *about, cable), self._vifs(port))
                )
        return branches

    def _vifs(self, nic: Json) -> list[Branch]:
        return [
            Branch(
                _words(
                    "VIF",
                    r["id"],
                    f"{r['purpose']}: {r['state']}",
                    r["reason"] and f"({r['reason']})",
                ),
                _about(r),
            )
            for r in self._on(nic["uuid"])
        ]


class Show(base.Lister):
    """Show a node's wiring as a tree, or with -f as one row for each NIC and VIF."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        base.add_node(parser)
        parser.set_defaults(formatter=None)

    def run(self, parsed_args: base.Args) -> int:
        self._as_tree = parsed_args.formatter is None
        parsed_args.formatter = parsed_args.formatter or "value"
        return super().run(parsed_args)

    def take_action(self, parsed_args: base.Args) -> Any:
        wiring = Wiring(self.api, parsed_args.node)
        if self._as_tree:
            return self.rows(parsed_args, ["line"], ({"line": line} for line in wiring.tree()))
        return self.rows(parsed_args, _COLUMNS, wiring.rows())


def _spellings(row: Json) -> set[str]:
    names = [row[key] for key in row if key not in ("network", "state") and row[key]]
    names += [_words(row[key], row["switch_port"]) for key in ("switch", "switch_id")]
    return {" ".join(name.split()).casefold() for name in names}


class Find(base.Lister):
    """Find NICs by a MAC address, a VIF, a switch, a switch port, or a switch and its port."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("words", nargs="+", metavar="WHAT", help="such as: leaf-a Ethernet1/4")

    def take_action(self, parsed_args: base.Args) -> Any:
        words = [addresses.parse_mac(word) or word for word in parsed_args.words]
        wanted = " ".join(" ".join(words).split())
        nodes = self.api.each("fleet", "nodes", find=wanted)
        rows = itertools.chain.from_iterable(Wiring(self.api, n["uuid"]).rows() for n in nodes)
        found = [row for row in rows if wanted.casefold() in _spellings(row)]
        if not found:
            self.warn(f"No NIC has {wanted!r}.")
            self.status = Exit.FAILED
        return self.rows(parsed_args, _COLUMNS, found)
