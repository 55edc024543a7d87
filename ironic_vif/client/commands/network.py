"""Move nodes to a network, and wait until they are there."""

import argparse
from collections.abc import Callable

from ironic_vif.client import many
from ironic_vif.client.api import path
from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.client.selector import label
from ironic_vif.client.waiting import Waiter
from ironic_vif.model.records import Json
from ironic_vif.model.states import DETACHED, Target, VifState


class _OnNodes(base.Command):
    def selected(self, args: base.Args) -> list[str]:
        chosen = base.selector(args)
        if chosen.is_empty:
            raise Failure("Name the nodes, or give --rack, --switch or --lessee.", Exit.USAGE)
        return [chosen.single] if chosen.single else list(map(label, chosen.nodes(self.api)))

    def each(self, verb: str, work: Callable[[str], Json], nodes: list[str]) -> dict[str, Json]:
        """The results of those that succeed. Failures that differ in kind give status 1."""
        results = {}
        for node, outcome in zip(nodes, many.attempt_each(verb, work, nodes), strict=True):
            if not isinstance(outcome, Failure):
                results[node] = outcome
                continue
            self.warn(str(outcome) if node in str(outcome).split() else f"{node}: {outcome}")
            alike = self.status in (Exit.OK, outcome.status)
            self.status = outcome.status if alike else Exit.FAILED
        return results

    def wait(self, until: Callable[[str], Json], nodes: list[str]) -> None:
        for node, network in self.each("Waiting", until, nodes).items():
            self.say(f"{node} is ready on {network['target']}. {network['reason'] or ''}".strip())


class Move(_OnNodes):
    """Move nodes to a network, and wait until it is safe to boot."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        base.add_selector(parser)
        parser.add_argument("target", choices=[target.value for target in Target])
        parser.add_argument(
            "--dhcp-option",
            type=base.pair,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a boot option for the temporary ports of a service network",
        )
        parser.add_argument("--no-wait", action="store_true", help="return once it is stored")
        base.add_timeout(parser)

    def take_action(self, parsed_args: base.Args) -> None:
        args, api = parsed_args, self.api
        options = [{"opt_name": name, "opt_value": value} for name, value in args.dhcp_option]
        body = {"target": args.target, "dhcp_options": options}
        moving = self.each(
            "Moving",
            lambda node: api.send("PUT", path("nodes", node, "network"), body),
            self.selected(args),
        )
        if not args.no_wait:
            waiter = Waiter(api, args.timeout)
            self.wait(lambda node: waiter.arrival(node, args.target), list(moving))


class Wait(_OnNodes):
    """Wait until nodes' networks are ready, or until a VIF has a state."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        base.add_selector(parser)
        parser.add_argument("--vif", help="wait for this VIF instead")
        parser.add_argument(
            "--state",
            choices=[*(state.value for state in VifState), DETACHED],
            help="the VIF's state to wait for (default: active)",
        )
        parser.add_argument(
            "--target",
            choices=[target.value for target in Target],
            help="wait until each node is ready on this network, not just on any",
        )
        parser.add_argument(
            "--vifs", type=int, metavar="N", help="also wait until at least N VIFs are active"
        )
        base.add_timeout(parser)

    def take_action(self, parsed_args: base.Args) -> None:
        args = parsed_args
        waiter = Waiter(self.api, args.timeout)
        chosen = base.selector(args)
        if not args.vif:
            if args.state:
                raise Failure("--state needs --vif.", Exit.USAGE)
            self.wait(
                lambda node: waiter.network(node, args.target, args.vifs), self.selected(args)
            )
        elif args.target or args.vifs is not None or not (chosen.single or chosen.is_empty):
            raise Failure(
                "--vif goes with at most one node, and no --target or --vifs.", Exit.USAGE
            )
        else:
            state = args.state or VifState.ACTIVE
            waiter.vif(args.vif, state, chosen.single)
            self.say(f"VIF {args.vif} is {state}.")
