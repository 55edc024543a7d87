"""Which NIC the traits choose, or which free ports they bond. All pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ironic_vif.model.records import Json, Nic, Port, Portgroup
from ironic_vif.model.selection import Candidate
from ironic_vif.model.traits.filters import Filter


class Verb(StrEnum):
    ATTACH_PORT = "attach_port"
    ATTACH_PORTGROUP = "attach_portgroup"
    GROUP = "group_and_attach_ports"
    # Ironic's files may name it, but it has no meaning there yet.
    BOND = "bond_ports"


@dataclass(frozen=True)
class Rule:
    verb: Verb
    matches: Filter
    min_count: int
    max_count: int | None


@dataclass(frozen=True)
class Trait:
    name: str
    order: int
    rules: Sequence[Rule]


def choose(traits: Sequence[Trait], candidates: Sequence[Candidate], vif: Json) -> Candidate | None:
    """The choice of the first rule that finds one among the usable NICs, the newest first."""
    usable = [candidate.nic for candidate in candidates if candidate.reason is None]
    usable.sort(key=lambda nic: nic.id or 0, reverse=True)
    for trait in traits:
        for rule in trait.rules:
            if chosen := _apply(rule, [nic for nic in usable if rule.matches(nic, vif)]):
                return chosen
    return None


def overrule(
    candidates: Sequence[Candidate], chosen: Candidate | None, why_not: str
) -> list[Candidate]:
    """The candidates with the chosen NIC first, and with no other usable."""
    others = [
        replace(candidate, reason=candidate.reason or why_not)
        for candidate in candidates
        if chosen is None or candidate.nic is not chosen.nic
    ]
    return [chosen, *others] if chosen else others


def _apply(rule: Rule, nics: Sequence[Nic]) -> Candidate | None:
    if rule.verb == Verb.GROUP:
        return _bond(rule, [nic for nic in nics if isinstance(nic, Port)])
    kind = {Verb.ATTACH_PORT: Port, Verb.ATTACH_PORTGROUP: Portgroup}.get(rule.verb)
    found = [nic for nic in nics if type(nic) is kind]
    return Candidate(found[0], None) if len(found) >= max(rule.min_count, 1) else None


def _bond(rule: Rule, ports: Sequence[Port]) -> Candidate | None:
    by_network: dict[str | None, list[Port]] = defaultdict(list)
    for port in ports:
        if port.available_for_dynamic_portgroup and not port.portgroup_uuid:
            by_network[port.physical_network].append(port)
    for physical_network, free in by_network.items():
        if len(free) >= rule.min_count:
            group = Portgroup(
                node_uuid=free[0].node_uuid, physical_network=physical_network, dynamic=True
            )
            group.name = f"tbn_dyn_portgroup_{group.uuid}"
            return Candidate(group, None, free[: rule.max_count])
    return None
