"""Attach, detach and list VIFs."""

import argparse
import contextlib
import json
from typing import Any

from ironic_vif.client.api import path
from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit
from ironic_vif.model import addresses
from ironic_vif.model.states import SERVICE_TARGETS, VifState

_COLUMNS = ("id", "node_uuid", "address", "state", "reason")


def _add_vif(parser: argparse.ArgumentParser) -> None:
    base.add_node(parser)
    parser.add_argument("vif", metavar="VIF", help="the VIF's id")
    parser.add_argument("--no-wait", action="store_true", help="return once the request is stored")


def _headers(args: base.Args) -> dict[str, str]:
    return {"Prefer": "respond-async"} if args.no_wait else {}


def _value(given: str) -> Any:
    with contextlib.suppress(ValueError):
        return json.loads(given, parse_constant=str)
    return given


class Attach(base.Lister):
    """Attach a VIF to a node, or say which NIC it would get and why not the others."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_vif(parser)
        nic = parser.add_mutually_exclusive_group()
        nic.add_argument("--port", help="use this port: a name, UUID or MAC address")
        nic.add_argument("--portgroup", help="use this portgroup: a name, UUID or MAC address")
        parser.add_argument(
            "--set",
            type=base.pair,
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help="add a field to the VIF; a value that is JSON is taken as JSON",
        )
        parser.add_argument("--dry-run", action="store_true", help="change nothing")

    def take_action(self, parsed_args: base.Args) -> Any:
        args = parsed_args
        vif = {**{key: _value(value) for key, value in args.set}, "id": args.vif}
        for kind in ("port", "portgroup"):
            if ident := getattr(args, kind):
                vif[f"{kind}_uuid"] = self._nic_uuid(f"{kind}s", ident)
        vifs = path("nodes", args.node, "vifs")
        if args.dry_run:
            verdict = self.api.send("POST", vifs, vif, dry_run=True)
            if verdict["nics"] and not verdict["chosen"]:
                self.status = Exit.FAILED
            return self.rows(args, ("kind", "address", "name", "chosen", "reason"), verdict["nics"])
        self.api.send("POST", vifs, vif, _headers(args))
        records = self.api.get(vifs, detail=True)["vifs"]
        wanted = addresses.canonical_id(args.vif)
        return self.rows(args, _COLUMNS, [each for each in records if each["id"] == wanted])

    def _nic_uuid(self, kind: str, ident: str) -> str:
        mac = addresses.parse_mac(ident)
        found = self.api.get(kind, address=mac)[kind] if mac else []
        return str((found[0] if found else self.api.get(path(kind, mac or ident)))["uuid"])


class Detach(base.Command):
    """Detach a VIF from a node."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_vif(parser)

    def take_action(self, parsed_args: base.Args) -> None:
        where = path("nodes", parsed_args.node, "vifs", parsed_args.vif)
        self.api.send("DELETE", where, None, _headers(parsed_args))


class List(base.Lister):
    """List VIFs with their state."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("node", metavar="NODE", nargs="?", help="only this node's")
        parser.add_argument("--state", choices=[state.value for state in VifState])
        parser.add_argument(
            "--purpose",
            choices=[target.value for target in SERVICE_TARGETS],
            help="list the temporary ports on this service network instead",
        )

    def take_action(self, parsed_args: base.Args) -> Any:
        filters = {name: getattr(parsed_args, name) for name in ("node", "state", "purpose")}
        return self.rows(parsed_args, _COLUMNS, self.api.each("vifs", "vifs", **filters))
