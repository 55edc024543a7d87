"""Print the network config of a node's operating system."""

import argparse
import json

from ironic_vif.client.api import path
from ironic_vif.client.commands import base
from ironic_vif.model.states import SERVICE_TARGETS


class NetworkConfig(base.Command):
    """Print how a node's operating system must set up its NICs, as network_data.json."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        base.add_node(parser)
        parser.add_argument("--netplan", action="store_true", help="as a file for netplan instead")
        parser.add_argument(
            "--purpose",
            choices=[target.value for target in SERVICE_TARGETS],
            help="for the temporary ports on this service network instead",
        )

    def take_action(self, args: base.Args) -> None:
        where = path("nodes", args.node, "network", "config")
        config = self.api.get(
            where, format="netplan" if args.netplan else None, purpose=args.purpose
        )
        print(json.dumps(config, indent=2), file=self.app.stdout)
