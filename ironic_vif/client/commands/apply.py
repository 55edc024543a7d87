"""Bring many nodes to what a file declares."""

import argparse
from typing import Any

from ironic_vif.client import many, text
from ironic_vif.client.apply import declaration, planning
from ironic_vif.client.commands import base
from ironic_vif.client.failure import Exit, Failure
from ironic_vif.client.selector import label
from ironic_vif.model.records import Json


class Apply(base.Lister):
    """Bring nodes to the VIFs, target and lessee that a file declares."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="YAML or JSON; - for standard input")
        parser.add_argument("--dry-run", action="store_true", help="print the plan instead")
        parser.add_argument(
            "--parallel",
            type=base.positive,
            default=many.AT_ONCE,
            metavar="N",
            help=f"nodes to work on at once (default: {many.AT_ONCE})",
        )
        base.add_timeout(parser, "seconds to wait for each node")

    def take_action(self, parsed_args: base.Args) -> Any:
        args = parsed_args
        declared = declaration.read(base.content(args.file))
        plans = [] if declared.problems else planning.make(self.api, lambda: self.neutron, declared)
        self.report(args.file, declared, "Nothing was changed")
        if args.dry_run:
            return self.rows(args, ("node", "step", "interrupts"), self._foresee(plans))
        outcomes = many.attempt_each(
            "Applying", lambda plan: plan.carry_out(self.api, args.timeout), plans, args.parallel
        )
        rows = []
        for plan, outcome in zip(plans, outcomes, strict=True):
            result = "changed" if plan.steps else "unchanged"
            if isinstance(outcome, Failure):
                result, self.status = "failed", Exit.FAILED
            rows.append({"node": label(plan.node), "result": result, "detail": str(outcome)})
        if failed := sum(row["result"] == "failed" for row in rows):
            self.warn(f"{failed:,} of {text.count(len(rows), 'node')} failed.")
        return self.rows(args, ("node", "result", "detail"), rows)

    def _foresee(self, plans: list[planning.Plan]) -> list[Json]:
        for plan in plans:
            if plan.failure:
                self.warn(f"{label(plan.node)}: {plan.failure}")
                self.status = Exit.FAILED
        changing = sum(bool(plan.steps) for plan in plans)
        cut = sum(any(step.interrupts for step in plan.steps) for plan in plans)
        self.warn(
            f"Dry run. {changing:,} of {text.count(len(plans), 'node')} would change, "
            f"and traffic would be interrupted on {cut:,}."
        )
        return [
            {"node": label(plan.node), "step": step.text, "interrupts": step.interrupts}
            for plan in plans
            for step in plan.steps
        ]
