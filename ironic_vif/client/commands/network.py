"""Move a node to a network, and wait until it is there."""

import argparse
import time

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

    def wait(self, what: str, where: str, state: str, seconds: float) -> Json:
        give_up = time.monotonic() + seconds
        while True:
            left = max(give_up - time.monotonic(), 0)
            now = self.api.get(where, wait=state, timeout=f"{min(left, POLL_SECONDS):.2f}")
            story = f"{what} is {now['state']}. {now['reason'] or ''}".strip()
            if now["state"] == state:
                return now
            if now["state"] in (NetworkState.FAILED, VifState.ERROR, DETACHED):
                raise Failure(story)
            if time.monotonic() >= give_up:
                raise Failure(f"Time is up. {story}", Exit.TIMED_OUT)
            # The service answers early for a VIF whose last bind failed, and when it stops.
            time.sleep(min(left, 0.2))

    def wait_for_network(self, args: base.Args, target: str | None) -> None:
        where = path("nodes", args.node, "network")
        now = self.wait(f"The network of {args.node}", where, NetworkState.READY, args.timeout)
        if target not in (None, now["target"]):
            raise Failure(f"The target of {args.node} is now {now['target']}, not {target}.")
        self.say(f"{args.node} is ready on {now['target']}.")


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
            self.wait_for_network(args, args.target)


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
        self.add_timeout(parser)

    def take_action(self, parsed_args: base.Args) -> None:
        args = parsed_args
        if args.vif:
            state = args.state or VifState.ACTIVE
            self.wait(f"VIF {args.vif}", path("vifs", args.vif), state, args.timeout)
            self.say(f"VIF {args.vif} is {state}.")
        elif args.state:
            raise Failure("--state needs --vif.", Exit.USAGE)
        else:
            self.wait_for_network(args, None)
