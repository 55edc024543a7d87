"""Show how a node is wired, and find a node by any part of that."""

import argparse
import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from ironic_vif.client import parallel, vif_facts
from ironic_vif.client.api import Api, path
from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit
from ironic_vif.client.selector import label
from ironic_vif.client.text import Words
from ironic_vif.model import addresses, links
from ironic_vif.model.records import Json
from ironic_vif.model.states import VifState

_COLUMNS = ("node", "bond", "mac", "switch", "switch_port", "vif", "network", "state")
_TABLE = (*_COLUMNS[:6], *vif_facts.COLUMNS, "state")
_NO_FACTS = dict.fromkeys(vif_facts.COLUMNS, Words())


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


def _vif_branch(vif: Json) -> Branch:
    """Below it are its subports, and what it still lacks if it should be on the wire."""
    lines = [_words("subport", sub["id"], vif_facts.line(sub)) for sub in vif.get("subports", ())]
    if vif["state"] in (VifState.BINDING, VifState.ERROR):
        unmet = [each for each in vif.get("conditions", ()) if each["status"] is False]
        lines += [f"waiting for {each['type']}: {each['reason']}" for each in unmet]
    state, reason = f"{vif['purpose']}: {vif['state']}", vif["reason"] and f"({vif['reason']})"
    title = _words("VIF", vif["id"], state, vif_facts.line(vif), reason)
    return Branch(title, [Branch(line, []) for line in lines])


def _bond_name(group: Json) -> str:
    return str(group["name"] or group["address"] or group["uuid"])


class Wiring:
    def __init__(self, api: Api, ident: str) -> None:
        self.node = api.get(path("nodes", ident))
        self.name = label(self.node)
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
                    "port_uuid": port["uuid"],
                    "portgroup_uuid": port["portgroup_uuid"],
                    "bond": group and _bond_name(group),
                    "mac": port["address"],
                    "switch": links.switch_name(link),
                    "switch_port": link.get("port_id"),
                    "vif": record.get("id"),
                    "network": record.get("purpose"),
                    "state": record.get("state"),
                    **(vif_facts.cells(record) if record else _NO_FACTS),
                }

    def tree(self) -> Iterator[str]:
        network = self.network
        notes = [self.node["network_interface"], "" if network["managed"] else "observed"]
        yield _words(
            f"{self.name} ({', '.join(filter(None, notes))})",
            f"on {network['target']}: {network['state']}",
            network["reason"] and f"({network['reason']})",
        )
        yield from _draw([*map(self._bond, self.groups.values()), *self._ports(None)])

    def _bond(self, group: Json) -> Branch:
        title = _words("bond", _bond_name(group), group["mode"])
        return Branch(title, self._vifs(group) + self._ports(group["uuid"]))

    def _ports(self, group_uuid: str | None) -> list[Branch]:
        return [self._port(each) for each in self.ports if each["portgroup_uuid"] == group_uuid]

    def _port(self, port: Json) -> Branch:
        link = port["local_link_connection"]
        about = [port["name"], port["physical_network"], port["pxe_enabled"] and "PXE"]
        cable = link.get("port_id") and _words("->", links.switch_name(link), link["port_id"])
        return Branch(_words("NIC", port["address"], *about, cable), self._vifs(port))

    def _vifs(self, nic: Json) -> list[Branch]:
        return list(map(_vif_branch, self._on(nic["uuid"])))


class Show(base.Lister):
    """Show a node's wiring as a tree, or with -f as one row for each NIC and VIF."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        base.add_node(parser)
        parser.set_defaults(formatter=None)

    def run(self, args: base.Args) -> int:
        self._as_tree = args.formatter is None
        args.formatter = args.formatter or "value"
        return super().run(args)

    def take_action(self, args: base.Args) -> Any:
        wiring = Wiring(self.api, args.node)
        if self._as_tree:
            return self.rows(args, ["line"], ({"line": line} for line in wiring.tree()))
        return self.rows(args, _COLUMNS, wiring.rows(), _TABLE)


def _concerns(match: Json, row: Json) -> bool:
    """A match that names no NIC and no VIF is about the whole node."""
    return all(match[key] in (None, row[key]) for key in ("port_uuid", "portgroup_uuid", "vif"))


def _matching_rows(api: Api, node: Json) -> list[Json]:
    """Those of a node's rows that the most of its matches are about."""
    rows = list(Wiring(api, node["uuid"]).rows())
    hits = [[match for match in node["matches"] if _concerns(match, row)] for row in rows]
    most = max((len({each["kind"] for each in found}) for found in hits), default=0)
    if not most:
        rows, hits = [{"node": label(node), **_NO_FACTS}], [node["matches"]]
    kinds = [list(dict.fromkeys(each["kind"] for each in found)) for found in hits]
    pairs = zip(rows, kinds, strict=True)
    return [{**row, "matched": Words(found)} for row, found in pairs if len(found) >= most]


class Find(base.Lister):
    """Find NICs by a name, id, lessee, MAC or IP address, network, VLAN or switch port."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("words", nargs="+", metavar="WHAT", help="such as: leaf-a Ethernet1/4")

    def take_action(self, args: base.Args) -> Any:
        api = self.api
        wanted = " ".join(addresses.parse_mac(word) or word for word in args.words).strip()
        nodes = list(api.each("fleet", "nodes", find=wanted)) if wanted else []
        if not nodes:
            self.warn(f"Nothing matches {wanted!r}.")
            self.status = Exit.FAILED
        found = parallel.each("Reading", functools.partial(_matching_rows, api), nodes)
        rows = itertools.chain.from_iterable(found)
        return self.rows(args, _COLUMNS, rows, (*_TABLE, "matched"))
