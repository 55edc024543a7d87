"""What every command shares: the service, exit codes, and output that stays text."""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from cliff import command, lister

from ironic_vif.client import text
from ironic_vif.client.api import Api
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.model.records import Json

Args = argparse.Namespace


class Command(command.Command):
    # Tells `openstack` to log in first.
    auth_required = True
    status = Exit.OK

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        self.add_arguments(parser)
        return parser

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        pass

    @property
    def api(self) -> Api:
        api: Api = self.app.client_manager.ironic_vif  # type: ignore[attr-defined]
        return api

    def say(self, line: str) -> None:
        print(text.printable(line), file=self.app.stdout, flush=True)

    def warn(self, line: str) -> None:
        print(text.printable(line), file=self.app.stderr, flush=True)

    def run(self, parsed_args: Args) -> int:
        try:
            super().run(parsed_args)
        except Failure as failure:
            self.warn(str(failure))
            return failure.status
        except BrokenPipeError:
            # The reader has had enough. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return self.status


class Lister(Command, lister.Lister):
    def rows(self, args: Args, names: Sequence[str], items: Iterable[Json]) -> Any:
        """What take_action returns, with each value made safe for the chosen format."""

        def cell(value: Any) -> Any:
            if args.formatter in ("json", "yaml"):
                return value
            if not isinstance(value, str):
                return "" if value is None else value
            value = text.printable(value)
            return text.guard_cell(value) if args.formatter == "csv" else value

        return names, [[cell(item.get(name)) for name in names] for item in items]


def add_node(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("node", metavar="NODE", help="the node's name or UUID")


def seconds(given: str) -> float:
    value = float(given)
    if not 0 <= value < float("inf"):
        raise ValueError(given)
    return value


def pair(given: str) -> tuple[str, str]:
    key, equals, value = given.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{given!r} is not KEY=VALUE")
    return key, value
