"""Move a node to a network, and wait until it is there."""

import argparse
import time
from collections.abc import Callable

from ironic_vif.client.api import path
from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.model.records import Json
from ironic_vif.model.states import DETACHED, NetworkState, Target, VifState

DEFAULT_SECONDS = 900
# Short enough for a proxy's patience.
POLL_SECONDS = 30


class _Waiter(base.Command):
    def add_timeout(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--timeout",
            type=base.seconds,
            default=DEFAULT_SECONDS,
            help=f"seconds to wait (default: {DEFAULT_SECONDS})",
        )

    def wait(
        self,
        what: str,
        where: str,
        seconds: float,
        unmet: Callable[[Json], str | None] = lambda _: None,
        **query: object,
    ) -> Json:
        """Wait for the state `query["wait"]`. `unmet` says what else an answer still lacks."""
        give_up = time.monotonic() + seconds
        while True:
            left = max(give_up - time.monotonic(), 0)
            now = self.api.get(where, timeout=f"{min(left, POLL_SECONDS):.2f}", **query)
            lacks = unmet(now)
            if now["state"] == query["wait"] and not lacks:
                return now
            story = " ".join(filter(None, [f"{what} is {now['state']}.", now["reason"], lacks]))
            there = query.get("target") in (None, now.get("target"))
            if there and now["state"] in (NetworkState.FAILED, VifState.ERROR, DETACHED):
                raise Failure(story)
            if time.monotonic() >= give_up:
                raise Failure(f"Time is up. {story}", Exit.TIMED_OUT)
            # The service answers early for a VIF whose last bind failed, and when it stops.
            time.sleep(min(left, 0.2))

    def wait_for_network(
        self, args: base.Args, target: str | None = None, vifs: int | None = None
    ) -> Json:
        def unmet(network: Json) -> str | None:
            if target not in (None, network["target"]):
                return f"Its target is {network['target']}, not {target}."
            active = sum(each["state"] == VifState.ACTIVE for each in network["vifs"])
            return f"It has {active} of {vifs} VIFs active." if active < (vifs or 0) else None

        asked = {name: value for name, value in (("target", target), ("vifs", vifs)) if value}
        what, where = f"The network of {args.node}", path("nodes", args.node, "network")
        return self.wait(what, where, args.timeout, unmet, wait=NetworkState.READY, **asked)

    def say_ready(self, node: str, network: Json) -> None:
        self.say(f"{node} is ready on {network['target']}. {network['reason'] or ''}".strip())


class Move(_Waiter):
    """Move a node to a network, and wait until it is safe to boot."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        base.add_node(parser)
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
        self.add_timeout(parser)

    def take_action(self, parsed_args: base.Args) -> None:
        args = parsed_args
        options = [{"opt_name": name, "opt_value": value} for name, value in args.dhcp_option]
        body = {"target": args.target, "dhcp_options": options}
        self.api.send("PUT", path("nodes", args.node, "network"), body)
        if not args.no_wait:
            now = self.wait_for_network(args)
            if now["target"] != args.target:
                raise Failure(
                    f"The target of {args.node} is now {now['target']}, not {args.target}."
                )
            self.say_ready(args.node, now)


class Wait(_Waiter):
    """Wait until a node's network is ready, or until a VIF has a state."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("node", metavar="NODE", nargs="?", help="the node's name or UUID")
        what.add_argument("--vif", help="wait for this VIF instead")
        parser.add_argument(
            "--state",
            choices=[*(state.value for state in VifState), DETACHED],
            help="the VIF's state to wait for (default: active)",
        )
        parser.add_argument(
            "--target",
            choices=[target.value for target in Target],
            help="wait until the node is ready on this network, not just on any",
        )
        parser.add_argument(
            "--vifs", type=int, metavar="N", help="also wait until at least N VIFs are active"
        )
        self.add_timeout(parser)

    def take_action(self, parsed_args: base.Args) -> None:
        args = parsed_args
        if args.vif and (args.target or args.vifs is not None):
            raise Failure("--target and --vifs need a node.", Exit.USAGE)
        if args.vif:
            state = args.state or VifState.ACTIVE
            self.wait(f"VIF {args.vif}", path("vifs", args.vif), args.timeout, wait=state)
            self.say(f"VIF {args.vif} is {state}.")
        elif args.state:
            raise Failure("--state needs --vif.", Exit.USAGE)
        else:
            self.say_ready(args.node, self.wait_for_network(args, args.target, args.vifs))
