"""Ask the service what is wrong with its deployment."""

import argparse
from typing import Any

from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.model.checks import Status, failed
from ironic_vif.model.records import Json

_COLUMNS = ("status", "check", "subject", "detail", "remedy", "seen_by")


class Doctor(base.Lister):
    """Check the database, broker, conductors, Neutron and switches, from the service's side."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--probe",
            action="store_true",
            help="make and delete a Neutron port, to see whether its event arrives",
        )

    def take_action(self, args: base.Args) -> Any:
        checks = self._ask("POST" if args.probe else "GET")
        if any(check["status"] == Status.FAILED for check in checks):
            self.status = Exit.FINDINGS
        if not base.is_data(args):
            checks = [{**check, "seen_by": " ".join(check["seen_by"])} for check in checks]
        return self.rows(args, _COLUMNS, checks)

    def produce_output(self, args: base.Args, column_names: Any, data: Any) -> Any:
        """Sentences make a table too wide to read."""
        if args.formatter != "table" or args.columns:
            return super().produce_output(args, column_names, data)
        rows = [
            (status, f"{check} {subject}".strip(), *rest) for status, check, subject, *rest in data
        ]
        width = max((len(row[1]) for row in rows), default=0)
        names = [row[1] for row in rows]
        for status, name, detail, remedy, seen_by in rows:
            where = f"(on {seen_by})" if names.count(name) > 1 else ""
            words = " ".join(filter(None, (detail, remedy, where)))
            mark = status.upper() if status == Status.FAILED else status
            self.say(f"{mark:7}  {name:{width}}  {words}")
        return 0

    def _ask(self, method: str) -> list[Json]:
        try:
            return list(self.api.send(method, "doctor")["checks"])
        except Failure as failure:
            if failure.status != Exit.UNAVAILABLE:
                raise
            remedy = "The API's log has its other findings, if it runs."
            return [{**failed("api", str(failure), remedy)._asdict(), "seen_by": []}]
