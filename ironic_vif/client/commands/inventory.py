"""Import and export the inventory."""

import argparse
import sys
from collections import Counter

from ironic_vif.client import clouds, text
from ironic_vif.client.commands import base
from ironic_vif.client.inventory import export, files, mirror, upload


class Import(base.Command):
    """Create and update nodes, ports and portgroups from a file, or copy them from an Ironic."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument(
            "file",
            metavar="FILE",
            nargs="?",
            help="a cabling sheet, a `baremetal create` file, a Bifrost inventory or "
            "instackenv.json; - for standard input",
        )
        source.add_argument(
            "--from-cloud", metavar="NAME", help="observe the nodes of this cloud's Ironic"
        )
        parser.add_argument("--dry-run", action="store_true", help="change nothing")
        parser.add_argument("--driver", help="for new nodes that name none")
        parser.add_argument("--network-interface", help="for new nodes that name none")

    def take_action(self, parsed_args: base.Args) -> None:
        args, name = parsed_args, parsed_args.file or parsed_args.from_cloud
        counts: Counter[str] = Counter()
        if args.from_cloud:
            inventory = mirror.read(clouds.ironic(args.from_cloud), args.from_cloud)
            counts = mirror.prune(self.api, inventory, args.from_cloud, dry_run=args.dry_run)
        else:
            inventory = files.read(base.content(args.file))
        defaults = {"driver": args.driver, "network_interface": args.network_interface}
        counts += upload.send(self.api, inventory, defaults, dry_run=args.dry_run)
        self.report(name, inventory, "Nothing was imported")
        if inventory.ignored:
            self.warn(f"Ignored: {', '.join(sorted(inventory.ignored))}.")
        if inventory.secrets_dropped:
            self.warn(f"Dropped {text.count(inventory.secrets_dropped, 'password')}.")
        summary = upload.describe(len(inventory.nodes), counts)
        self.say(f"Dry run. {summary}" if args.dry_run else summary)


class Export(base.Command):
    """Write the nodes, ports and portgroups in a form that import reads."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "-f", "--format", choices=["yaml", "json", "csv", "tsv"], default="yaml"
        )

    def take_action(self, parsed_args: base.Args) -> None:
        content = export.write(export.read(self.api), parsed_args.format)
        sys.stdout.buffer.write(content.encode())
        sys.stdout.buffer.flush()
