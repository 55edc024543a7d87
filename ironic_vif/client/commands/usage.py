"""Who held each node, VLAN and address."""

import argparse
from typing import Any

from ironic_vif.client.commands import base, history
from ironic_vif.model.states import Held

_COLUMNS = (
    *("kind", "lessee", "node", "vif", "vlan", "network", "address", "start", "end", "seconds"),
    *("owner", "node_uuid", "network_id"),
)
_TABLE = _COLUMNS[:10]


class Usage(base.Lister):
    """List who held each node, VLAN and IP address, as intervals."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        history.add_filters(parser, "--from", "--to")
        parser.add_argument("--address", metavar="IP")
        parser.add_argument("--kind", choices=[kind.value for kind in Held])

    def take_action(self, args: base.Args) -> Any:
        found = list(self.api.each("usage", "usage", **history.filters(args), kind=args.kind))
        if not found:
            history.require_known(self.api, args.node)
        return self.rows(args, _COLUMNS, (history.row(args, each) for each in found), _TABLE)
