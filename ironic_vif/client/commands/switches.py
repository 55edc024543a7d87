"""Show the configured switches and their ports."""

import argparse
from typing import Any

from ironic_vif.client.api import path
from ironic_vif.client.commands import base
from ironic_vif.model import vlans
from ironic_vif.model.records import Json


class List(base.Lister):
    """List the switches that the service manages or verifies."""

    def take_action(self, parsed_args: base.Args) -> Any:
        columns = ("name", "driver", "mode", "reachable", "reads_back", "reason")
        return self.rows(parsed_args, columns, self.api.get("switches")["switches"])


class Show(base.Lister):
    """Show a switch's ports, each with its node and its wanted and seen VLANs."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("switch", metavar="SWITCH", help="the switch's name")

    def take_action(self, parsed_args: base.Args) -> Any:
        switch = self.api.get(path("switches", parsed_args.switch))
        if switch["reason"]:
            self.warn(f"{switch['reason']} What is shown as seen may be out of date.")
        as_data = parsed_args.formatter in ("json", "yaml")
        ports = [
            {
                **port,
                "node": port["node_name"] or port["node_uuid"],
                **({} if as_data else {key: _words(port[key]) for key in ("wanted", "seen")}),
            }
            for port in switch["ports"]
        ]
        columns = ("port_id", "role", "node", "bond", "wanted", "seen", "drift")
        return self.rows(parsed_args, columns, ports)


def _words(state: Json | None) -> str | None:
    if state is None:
        return None
    tagged = vlans.text(frozenset(state["tagged_vlans"]))
    parts = [state["native_vlan"], tagged and f"tagged {tagged}"]
    return ", ".join(str(part) for part in parts if part)
