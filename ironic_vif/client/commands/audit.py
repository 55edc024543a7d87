"""Compare the fleet with Neutron, and repair what differs."""

import argparse
from typing import Any

from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure

_MENDED = ("repaired", "resolved", "would_repair")


class Audit(base.Lister):
    """List what differs between the records and Neutron. It changes nothing."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("node", metavar="NODE", nargs="?", help="only this node")

    def take_action(self, parsed_args: base.Args) -> Any:
        findings = self.api.get("audit", node=parsed_args.node)["findings"]
        if findings:
            self.status = Exit.FINDINGS
        return self.rows(
            parsed_args, ("id", "kind", "node_uuid", "vif", "detail", "repair"), findings
        )


class Repair(base.Lister):
    """Repair findings of the audit. Each is checked again first."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("findings", metavar="ID", nargs="*", help="a finding's id")
        parser.add_argument("--node", help="this node's findings")
        parser.add_argument("--kind", action="append", help="findings of this kind")
        parser.add_argument("--all", action="store_true", help="every finding")
        parser.add_argument("--dry-run", action="store_true", help="change nothing")

    def take_action(self, parsed_args: base.Args) -> Any:
        args = parsed_args
        chosen = {"findings": args.findings or None, "node": args.node, "kinds": args.kind}
        # A repair may interrupt traffic, so the whole fleet is never the default.
        if not (any(chosen.values()) or args.all or args.dry_run):
            raise Failure("Say what to repair: ids, --node, --kind or --all.", Exit.USAGE)
        results = self.api.send("POST", "audit/repair", {**chosen, "dry_run": args.dry_run})
        if any(each["result"] not in _MENDED for each in results["findings"]):
            self.status = Exit.FINDINGS
        columns = ("id", "kind", "node_uuid", "vif", "repair", "result", "reason")
        return self.rows(args, columns, results["findings"])
