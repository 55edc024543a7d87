"""Find NICs that claim the same switch port. All pure."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from ironic_vif.audit.findings import Finding, Kind
from ironic_vif.db.audit import Cable
from ironic_vif.model import links

UNKNOWN_SWITCH_ID = "00:00:00:00:00:00"
MOST_NAMED = 4


def shared_switch_ports(
    cables: Iterable[Cable], audited: Container[str], project: str | None
) -> Iterator[Finding]:
    """One finding for each audited node on such a port."""
    by_port: dict[tuple[str, str], list[Cable]] = defaultdict(list)
    cables = list(cables)
    # A link that gives only a switch's name means the switch that others give with that name.
    ids = {
        _switch_name(each): each.link["switch_id"] for each in cables if "switch_id" in each.link
    }
    for cable in cables:
        switch = cable.link.get("switch_id") or cable.link.get("hostname")
        if not switch and (name := _switch_name(cable)):
            switch = ids.get(name, UNKNOWN_SWITCH_ID)
        if switch and (port_id := cable.link.get("port_id")):
            by_port[str(switch), str(port_id).strip().lower()].append(cable)
    for (switch, port_id), claims in by_port.items():
        for rivals in _on_one_switch(switch, claims) if len(claims) > 1 else ():
            for node_uuid, cable in {each.node_uuid: each for each in rivals}.items():
                if node_uuid in audited:
                    subject = f"{switch} {_switch_name(cable)} {port_id}"
                    detail = _describe(cable, rivals, project)
                    since = max(each.changed_at for each in rivals)
                    yield Finding(Kind.SHARED_SWITCH_PORT, node_uuid, subject, detail, since=since)


def _switch_name(cable: Cable) -> str:
    return str(cable.link.get("switch_info") or "").strip().lower()


def _on_one_switch(switch: str, claims: list[Cable]) -> list[list[Cable]]:
    """A switch id may be a dummy, so different names mean different switches."""
    by_name: dict[str, list[Cable]] = defaultdict(list)
    for cable in claims:
        by_name[_switch_name(cable)].append(cable)
    if switch == UNKNOWN_SWITCH_ID:
        by_name.pop("", None)
    elif len(by_name.keys() - {""}) <= 1:
        return [claims]
    return [rivals for rivals in by_name.values() if len(rivals) > 1]


def _describe(own: Cable, rivals: list[Cable], project: str | None) -> str:
    def name(cable: Cable) -> str:
        if cable.node_uuid == own.node_uuid:
            return cable.address
        return "a NIC of another node" if project else f"{cable.address} of node {cable.node_uuid}"

    others = [name(cable) for cable in rivals[: MOST_NAMED + 1] if cable is not own][:MOST_NAMED]
    if more := len(rivals) - 1 - len(others):
        others.append(f"{more} more")
    link, switch = own.link, links.switch_name(own.link)
    return (
        f"Port {link['port_id']} of switch {switch} is given for {own.address} and for "
        f"{', '.join(others)}. Correct the local_link_connection that is wrong."
    )
