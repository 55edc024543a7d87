"""Bring many nodes to what a file declares, or take them back."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ironic_vif.client import neutron, text
from ironic_vif.client.api import path
from ironic_vif.client.apply import declaration, planning
from ironic_vif.client.apply.neutron_vifs import Ports, PortWork
from ironic_vif.client.apply.plan import Plan, dry_run
from ironic_vif.client.commands import base, changing
from ironic_vif.client.failure import Exit, Failure, NoNodes
from ironic_vif.client.inventory.entries import Notes
from ironic_vif.client.inventory.network_changes import Changes
from ironic_vif.client.selector import label
from ironic_vif.model.declared import Step
from ironic_vif.model.records import Json
from ironic_vif.model.states import Target

_MAINTENANCE = Step("maintenance", "put it in maintenance")
_REFUSED = "Nothing was changed"
_REASON = "It was reclaimed, and is not wiped yet."


def _group_and_nodes(given: str) -> tuple[int, list[str]]:
    number, _, names = given.partition(":")
    if not (number.isdecimal() and all(names.split(","))):
        raise argparse.ArgumentTypeError(f"{given!r} is not GROUP:NODE,NODE")
    return int(number), names.split(",")


def _resuming(args: base.Args, nodes: Sequence[tuple[int, str]]) -> list[str]:
    by_group = defaultdict(list)
    for number, node in nodes:
        by_group[number].append(node)
    flags = (f"--resume={number}:{','.join(names)}" for number, names in by_group.items())
    return ["apply", args.file, *flags]


class Apply(changing.Changing):
    """Bring networks, and nodes' VIFs, target and lessee, to what a file declares."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="YAML or JSON; - for standard input")
        parser.add_argument(
            "--resume",
            type=_group_and_nodes,
            action="append",
            default=[],
            metavar="GROUP:NODE,NODE",
            help="only these nodes of the group with this number, even if their lease has passed",
        )
        changing.add_flags(parser)

    def take_action(self, args: base.Args) -> Any:
        declared = self._declared = declaration.read(base.content(args.file))
        resumed = defaultdict[int, list[str]](list)
        for number, names in args.resume:
            resumed[number] += names
            if not 1 <= number <= len(declared.groups):
                declared.problem(0, f"--resume: The file has no group {number}.")
        self._networks = Changes(self.api, declared, [] if declared.problems else declared.networks)
        plans = planning.make(self.api, lambda: self.neutron, declared, self._networks, resumed)
        try:
            self.report(args.file, declared, _REFUSED)
        except Failure as failure:
            raise (NoNodes(str(failure)) if declared.selects_nothing else failure) from None
        if declared.unfinished:
            self.warn(
                "The lease has passed, but the network is not ready: "
                f"{text.some([node for _, node in declared.unfinished])}."
            )
            self.tell_to_finish(_resuming(args, declared.unfinished))
            self.status = Exit.FAILED
        if args.dry_run:
            return self.preview(args, plans, [each.step for each in self._networks.needed])
        return self.carry_out(args, plans)

    def prepare(self, args: base.Args, plans: Sequence[Any]) -> list[Json]:
        if self._networks.needed:
            with self._networks.stored(self.warn):
                planning.check_again(self.api, self._declared, self._networks, list(plans))
                self.report(args.file, Notes(problems=self._declared.problems), _REFUSED)
        return [
            {"result": "changed" if each.values else "unchanged", "detail": each.outcome}
            for each in self._networks.all
        ]

    def command_to_finish(self, args: base.Args, left: Sequence[Any]) -> list[str] | None:
        if not any(plan.group.selector_afterwards for plan in left):
            return None
        return _resuming(args, [(plan.group.number, plan.label) for plan in left])


class Reclaim(changing.Changing):
    """Take nodes back: no VIFs, no lessee, and the target none."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        base.add_selector(parser)
        parser.add_argument(
            "--maintenance", action="store_true", help="keep them from the next lessee"
        )
        changing.add_flags(parser)

    def take_action(self, args: base.Args) -> Any:
        nodes = base.required_selector(args).nodes(self.api, detail=True)
        if observed := [node for node in nodes if not node["managed"]]:
            names = text.some(list(map(label, observed)))
            raise Failure(f"Nothing was changed, as these nodes are only observed: {names}.")
        plans = [Plan(n, {"lessee": None, "vifs": [], "target": Target.NONE}) for n in nodes]
        self._add_ports(plans)
        dry_run(self.api, plans)
        if refused := [plan for plan in plans if plan.failure]:
            for plan in refused:
                self.warn(f"{plan.label}: {plan.failure}")
            raise Failure(f"Nothing was changed, as {text.count(len(refused), 'node')} refused.")
        for plan in plans:
            if args.maintenance and not plan.node["maintenance"]:
                plan.steps.insert(0, _MAINTENANCE)
        return self.carry_out(args, plans)

    def command_to_finish(self, args: base.Args, left: Sequence[Plan]) -> list[str] | None:
        flags = ["--maintenance"] if args.maintenance else []
        return ["reclaim", *(plan.label for plan in left), *flags] if args.lessee else None

    def _add_ports(self, plans: list[Plan]) -> None:
        """The ports that `apply` made go too. Without Neutron, the nodes are still reclaimed."""
        wired = [p for p in plans if p.node["network_interface"] in neutron.INTERFACES]
        if not wired:
            return
        try:
            ports = Ports(self.neutron, [plan.node for plan in wired])
        except Failure as failure:
            self.warn(f"Warning: the ports that were made for these nodes will stay. {failure}")
            return
        for plan in wired:
            plan.ports = PortWork(self.api, ports, plan.node, [], None, new_lessee=True)

    def store(self, plan: Plan) -> None:
        if _MAINTENANCE not in plan.steps:
            plan.store(self.api)
            return
        # First, so that the node is never free for the next lessee.
        where = path("nodes", plan.node["uuid"], "maintenance")
        self.api.send("PUT", where, {"reason": _REASON})
        try:
            plan.store(self.api)
        except Failure as failure:
            if failure.status != Exit.UNAVAILABLE:
                self.api.send("DELETE", where)
            raise
