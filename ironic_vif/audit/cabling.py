"""Find NICs that claim the same switch port. All pure."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from ironic_vif.db.audit import Cable
from ironic_vif.model import links, port_refs
from ironic_vif.model.findings import Finding, Kind
from ironic_vif.model.port_refs import UNKNOWN_SWITCH_ID

MOST_NAMED = 4


def shared_switch_ports(
    cables: Iterable[Cable], audited: Container[str], project: str | None
) -> Iterator[Finding]:
    """One finding for each audited node on such a port."""
    spelt = ((cable, port_refs.spelling(cable.link)) for cable in cables)
    known = [(c, s) for c, s in spelt if s and s.port_id and s.switch_id != UNKNOWN_SWITCH_ID]
    by_key: dict[str, list[Cable]] = defaultdict(list)
    for cable, _ in known:
        for key in port_refs.index_keys([cable.link]):
            by_key[key].append(cable)
    for (node_uuid, words), cable in {(each.node_uuid, s): each for each, s in known}.items():
        keys = sorted(port_refs.search_keys([cable.link])) if node_uuid in audited else ()
        rivals = [each for key in keys for each in by_key.get(key, ())]
        if len(rivals) > 1:
            detail, since = _describe(cable, rivals, project), max(r.changed_at for r in rivals)
            yield Finding(Kind.SHARED_SWITCH_PORT, node_uuid, " ".join(words), detail, since=since)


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
