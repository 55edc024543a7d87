"""Take nodes over from an Ironic, and give them back."""

import argparse
from collections.abc import Callable, Iterable

from ironic_vif.client import clouds
from ironic_vif.client.api import path
from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.client.inventory import from_ironic
from ironic_vif.client.selector import label


class _OnNodes(base.Command):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("nodes", metavar="NODE", nargs="*", help="a node's name or UUID")
        parser.add_argument("--all", action="store_true", help="every node")

    def each(self, args: base.Args, everyone: Iterable[str], act: Callable[[str], str]) -> None:
        """A node that is refused does not stop the others."""
        if bool(args.nodes) == args.all:
            raise Failure("Name the nodes, or give --all.", Exit.USAGE)
        for node in args.nodes or list(everyone):
            try:
                self.say(f"{node}: {act(node)}")
            except Failure as failure:
                if failure.status == Exit.UNAVAILABLE:
                    raise
                self.warn(f"{node}: {failure}")
                self.status = Exit.FAILED


class HandOver(_OnNodes):
    """Manage nodes that an Ironic has managed so far. Their bindings stay as they are."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--from-cloud", metavar="NAME", required=True, help="the Ironic's cloud"
        )

    def take_action(self, args: base.Args) -> None:
        cloud = args.from_cloud
        ironic = clouds.ironic(cloud)
        everyone = map(label, ironic.each("nodes", "nodes"))
        self.each(args, everyone, lambda node: from_ironic.hand_over(self.api, ironic, cloud, node))


class HandBack(_OnNodes):
    """Only observe these nodes from now on. Nothing is written to Neutron or Ironic."""

    def take_action(self, args: base.Args) -> None:
        def hand_back(node: str) -> str:
            where = path("nodes", node, "network")
            if self.api.get(where)["service_ports"]:
                raise Failure("It is on a service network, whose ports nobody else would remove.")
            self.api.send("PUT", where, {"managed": False})
            return "observed"

        nodes = self.api.each("fleet", "nodes")
        self.each(args, (label(n) for n in nodes if n["managed"]), hand_back)
