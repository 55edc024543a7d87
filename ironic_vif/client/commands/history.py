"""Read or follow the history."""

import argparse
import itertools
import json
import time
from collections.abc import Iterator
from typing import Any

from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.model.states import Action

FOLLOW_SECONDS = 30
RETRY_SECONDS = 2
_COLUMNS = ("created_at", "node", "action", "vif", "state", "reason", "caller", "request_id")
_LOST = (
    "warning: The history around the cursor {} was lost in a restore, or pruned. What you know of "
    "the nodes may no longer hold, so read their state again. Going on with the next entry."
)


def _row(entry: Json) -> Json:
    return {**entry, "node": entry["node_name"] or entry["node_uuid"]}


class History(base.Lister):
    """Show what has happened, who asked for it and why."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("node", metavar="NODE", nargs="?", help="only this node's")
        parser.add_argument("--vif")
        parser.add_argument("--address", metavar="MAC")
        parser.add_argument("--action", choices=[action.value for action in Action])
        start = parser.add_mutually_exclusive_group()
        start.add_argument(
            "--last", type=int, default=50, metavar="N", help="entries to show (default: 50)"
        )
        start.add_argument(
            "--after", type=int, metavar="CURSOR", help="every entry after this one; 0 for all"
        )
        parser.add_argument(
            "--follow",
            action="store_true",
            help="go on, a line for each entry; with -f json, each line is a JSON object",
        )

    def take_action(self, parsed_args: base.Args) -> Any:
        args = parsed_args
        filters = {name: getattr(args, name) for name in ("node", "vif", "address", "action")}
        if args.after is None:
            page = self.api.get("history", sort_dir="desc", limit=args.last, **filters)
            entries, cursor = page["history"][::-1], page["cursor"]
        else:
            entries, cursor = [], args.after
        if args.follow:
            for entry in itertools.chain(entries, self._follow(cursor, filters)):
                words = (str(_row(entry)[name] or "-") for name in _COLUMNS)
                self.say(json.dumps(entry) if args.formatter == "json" else " ".join(words))
        while args.after is not None:
            page = self.api.get("history", after=cursor, **filters)
            entries, cursor = entries + page["history"], page["cursor"]
            if not page["history"]:
                break
        return self.rows(args, _COLUMNS, map(_row, entries))

    def _follow(self, cursor: int, filters: Json) -> Iterator[Json]:
        """The cursor outlives an outage, so nothing is missed."""
        lost = warned = False
        while True:
            try:
                if lost:
                    cursor, lost = self._last_before(cursor), False
                page = self.api.get("history", after=cursor, timeout=FOLLOW_SECONDS, **filters)
            except Failure as failure:
                if failure.code == errors.CursorLost.code:
                    lost = True
                    self.warn(_LOST.format(cursor))
                    continue
                if failure.status != Exit.UNAVAILABLE:
                    raise
                if not warned:
                    self.warn(f"{failure} Trying again.")
                warned = True
                time.sleep(RETRY_SECONDS)
            else:
                yield from page["history"]
                cursor, warned = page["cursor"], False

    def _last_before(self, cursor: int) -> int:
        """Cursors only rise, so all that follows this one is new to us."""
        entries = self.api.get("history", before=cursor, sort_dir="desc", limit=1)["history"]
        return int(entries[0]["cursor"]) if entries else 0
