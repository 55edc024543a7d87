"""Read or follow the history."""

import argparse
import json
import time
from typing import Any

from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.model.records import Json
from ironic_vif.model.states import Action

FOLLOW_SECONDS = 30
RETRY_SECONDS = 2
_COLUMNS = ("created_at", "node", "action", "vif", "state", "reason", "caller", "request_id")


def _row(entry: Json) -> Json:
    return {**entry, "node": entry["node_name"] or entry["node_uuid"]}


class History(base.Lister):
    """Show what has happened, who asked for it and why."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("node", metavar="NODE", nargs="?", help="only this node's")
        parser.add_argument("--vif")
        parser.add_argument("--address", metavar="MAC")
        parser.add_argument("--action", choices=[action.value for action in Action])
        parser.add_argument(
            "--last", type=int, default=50, metavar="N", help="entries to show (default: 50)"
        )
        parser.add_argument(
            "--follow",
            action="store_true",
            help="go on, a line for each entry; with -f json, each line is a JSON object",
        )

    def take_action(self, parsed_args: base.Args) -> Any:
        args = parsed_args
        filters = {name: getattr(args, name) for name in ("node", "vif", "address", "action")}
        page = self.api.get("history", sort_dir="desc", limit=args.last, **filters)
        page["history"].reverse()
        while args.follow:
            for entry in page["history"]:
                words = (str(_row(entry)[name] or "-") for name in _COLUMNS)
                self.say(json.dumps(entry) if args.formatter == "json" else " ".join(words))
            page = self._after(page["cursor"], filters)
        return self.rows(args, _COLUMNS, map(_row, page["history"]))

    def _after(self, cursor: int, filters: Json) -> Json:
        """The cursor outlives an outage, so nothing is missed."""
        warned = False
        while True:
            try:
                return self.api.get("history", after=cursor, timeout=FOLLOW_SECONDS, **filters)
            except Failure as failure:
                if failure.status != Exit.UNAVAILABLE:
                    raise
                if not warned:
                    self.warn(f"{failure} Trying again.")
                warned = True
            time.sleep(RETRY_SECONDS)
