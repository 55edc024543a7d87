"""Check a declaration against the fleet and Neutron, and plan each node's steps. It only reads."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from ironic_vif.client import many
from ironic_vif.client import neutron as neutron_module
from ironic_vif.client.api import Api, path
from ironic_vif.client.apply import neutron_vifs, steps, vlan_vifs
from ironic_vif.client.apply.declaration import Declaration, Group
from ironic_vif.client.apply.neutron_vifs import Wanted
from ironic_vif.client.apply.steps import Changes, Run, Step
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.client.inventory.entries import Entry
from ironic_vif.client.neutron import Network, Neutron
from ironic_vif.client.selector import label
from ironic_vif.model.records import Json
from ironic_vif.model.states import NetworkState, Target, VifState

_WITHOUT_NEUTRON = ("switch", "standalone")


@dataclass
class Plan:
    # Its row of the fleet.
    node: Json
    group: Group
    network: Json = field(default_factory=dict)
    # None unless its VIFs are declared, and are Neutron's.
    wanted: list[Wanted] | None = None
    steps: list[Step] = field(default_factory=list)
    # Why nothing can be done for this node.
    failure: Failure | None = None

    @property
    def target(self) -> str:
        return str(self.group.given.get("target", self.network["target"]))

    @property
    def lessee(self) -> str | None:
        lessee: str | None = self.group.given.get("set_lessee", self.node["lessee"])
        return lessee

    def carry_out(self, api: Api, seconds: float) -> str:
        if self.failure:
            raise self.failure
        run = Run(api, self.node, seconds)
        for step in self.steps:
            step.take(run)
        return run.arrive(self.target)


def make(api: Api, neutron: Callable[[], Neutron], declaration: Declaration) -> list[Plan]:
    """What is wrong with the file is added to its problems, and then there are no plans."""
    plans = _select(api, declaration)
    checker = _Checker(neutron, declaration)
    for plan in plans:
        checker.check(plan)
    if declaration.problems:
        return []

    def read(plan: Plan) -> None:
        plan.network = api.get(path("nodes", plan.node["uuid"], "network"))

    _for_each("Reading", read, plans)
    vifs = {p.node["uuid"]: p.network["vifs"] for p in plans if p.network and p.wanted is not None}
    ports = neutron_vifs.Ports(neutron(), vifs) if vifs else None
    _for_each("Planning", functools.partial(_add_steps, api, ports), plans)
    return plans


def _for_each(verb: str, work: Callable[[Plan], None], plans: list[Plan]) -> None:
    sound = [plan for plan in plans if not plan.failure]
    for plan, outcome in zip(sound, many.attempt_each(verb, work, sound), strict=True):
        plan.failure = outcome


def _select(api: Api, declaration: Declaration) -> list[Plan]:
    plans: dict[str, Plan] = {}
    for group in declaration.groups:
        selector, given = group.selector, group.given
        rows = selector.rows(api)
        if unknown := selector.unknown(api, rows):
            names = " or ".join(map(repr, unknown))
            declaration.problem(given.line_of("nodes"), f"No node is named {names}.")
        elif not rows:
            # A group that takes nodes from their lessee finds none the second time.
            notes = declaration.warnings if _takes_from_lessee(group) else declaration.problems
            notes.append((given.line, f"No node has {selector}."))
        if twice := next((plans[row["uuid"]] for row in rows if row["uuid"] in plans), None):
            where = f"in the group on line {twice.group.given.line} too"
            declaration.problem(given.line, f"Node {label(twice.node)} is {where}.")
        for vif in group.vifs if group.vifs and len(rows) > 1 else ():
            for key in sorted(vif.keys() & {"id", "addresses"}):
                message = f"{key}: this can be only one node's, and the group has {len(rows)}."
                declaration.problem(vif.line_of(key), message)
        plans |= {row["uuid"]: Plan(row, group) for row in rows if row["uuid"] not in plans}
    return list(plans.values())


def _takes_from_lessee(group: Group) -> bool:
    return "lessee" in group.given and "set_lessee" in group.given


class _Checker:
    """Finds whether a group's VIFs suit each of its nodes. A line is blamed only once."""

    def __init__(self, neutron: Callable[[], Neutron], declaration: Declaration) -> None:
        self._neutron, self._declaration = neutron, declaration
        self._networks: dict[tuple[str, str | None], Network | Failure] = {}
        self._blamed: set[int] = set()

    def _problem(self, line: int, message: str) -> None:
        if line not in self._blamed:
            self._blamed.add(line)
            self._declaration.problem(line, message)

    def check(self, plan: Plan) -> None:
        vifs, interface = plan.group.vifs, plan.node["network_interface"]
        if vifs is None:
            return
        about = f"Node {label(plan.node)} has the network interface {interface}"
        if vifs and interface == "noop":
            self._problem(plan.group.given.line_of("vifs"), f"{about}, which keeps no VIFs.")
        elif interface in neutron_module.INTERFACES or (
            interface not in _WITHOUT_NEUTRON and any("network" in vif for vif in vifs)
        ):
            plan.wanted = self._in_neutron(about, vifs, plan.lessee)
        else:
            for vif in vifs:
                if "vlan" not in vif and "id" not in vif:
                    self._problem(vif.line, f"{about}, so a VIF needs a vlan.")

    def _in_neutron(self, about: str, vifs: list[Entry], project: str | None) -> list[Wanted]:
        """A tagged network goes with the untagged one above it, or else with the first."""
        first = next((vif for vif in vifs if not vif.get("tagged")), None)
        if vifs and first is None:
            self._problem(vifs[0].line, "In Neutron, a tagged network needs an untagged one.")
            return []
        wanted: list[Wanted] = []
        for vif in sorted(vifs, key=lambda each: each is not first):
            if unfit := sorted(vif.keys() - {"network", "tagged", "vlan"}):
                self._problem(vif.line_of(unfit[0]), f"{about}, so Neutron gives the {unfit[0]}.")
            if "network" not in vif:
                self._problem(vif.line, f"{about}, so a VIF needs a network.")
            elif network := self._network(vif, project):
                if not vif.get("tagged"):
                    wanted.append(Wanted(network, {}))
                elif wanted:
                    self._tag(wanted[-1], vif, network)
        return wanted

    def _tag(self, beside: Wanted, vif: Entry, network: Network) -> None:
        if not (vlan := vif.get("vlan", network.vlan)):
            self._problem(vif.line, f"Neutron shows no one VLAN for {network.name}. Give its vlan.")
        elif vlan in beside.tagged or network in (beside.network, *beside.tagged.values()):
            self._problem(vif.line, f"{network.name}, or its VLAN, is already on that NIC.")
        else:
            beside.tagged[vlan] = network

    def _network(self, vif: Entry, project: str | None) -> Network | None:
        key, neutron = (vif["network"], project), self._neutron()
        if key not in self._networks:
            try:
                self._networks[key] = neutron.network(*key)
            except Failure as failure:
                if failure.status == Exit.UNAVAILABLE:
                    raise
                self._networks[key] = failure
        if isinstance(network := self._networks[key], Failure):
            self._problem(vif.line_of("network"), str(network))
            return None
        if network.vlan and vif.get("vlan", network.vlan) != network.vlan:
            self._problem(vif.line_of("vlan"), f"{network.name} is on VLAN {network.vlan}.")
        return network


def _add_steps(api: Api, ports: neutron_vifs.Ports | None, plan: Plan) -> None:
    node, group, present = plan.node, plan.group, plan.network["vifs"]
    changes = Changes([], [])
    if ports and plan.wanted is not None:
        changes = neutron_vifs.Planner(
            api, ports, node, plan.lessee, changes_hands="set_lessee" in group.given
        ).changes(present, plan.wanted)
    elif group.vifs is not None:
        changes = vlan_vifs.changes(node, present, group.vifs)
    lease, move = _lease(plan), _move(plan)
    if not plan.network["managed"] and (move or changes.removals or changes.additions):
        raise Failure("It is only observed. Hand it over first.")
    # The old VIFs leave, and the new ones come, while as little as possible is on the wire.
    first, last = ([], move) if plan.target == Target.TENANT else (move, [])
    if lease and _takes_from_lessee(group):
        # Until it is ready, the node must stay among those that the file selects.
        (step,) = lease
        arrived = Step(step.text, lambda run: (run.arrive(plan.target), step.take(run)))
        lease, last = [], [*last, arrived]
    plan.steps = [*first, *changes.removals, *lease, *changes.additions, *last]


def _lease(plan: Plan) -> list[Step]:
    if plan.lessee == plan.node["lessee"]:
        return []
    text = f"lease to {plan.lessee}" if plan.lessee else "end the lease"
    return [Step(text, lambda run: run.set_lessee(plan.lessee))]


def _move(plan: Plan) -> list[Step]:
    network, target = plan.network, plan.target
    wired = network["vifs"] + network["service_ports"]
    if target != network["target"]:
        live = any(map(steps.is_live, wired))
        return [Step(f"move to {target}", lambda run: run.move(target), live)]
    broken = [each for each in wired if each["state"] == VifState.ERROR]
    if "target" in plan.group.given and (broken or network["state"] == NetworkState.FAILED):
        live = any(map(steps.is_live, broken))
        return [Step(f"try {target} again", lambda run: run.move(target), live)]
    return []
