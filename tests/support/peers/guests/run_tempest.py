"""Runs Tempest's bare-metal API tests: run_tempest.py RESULTS NAME...

Writes a JSON object that gives each name null, or why it did not pass.
"""

import json
import pathlib
import sys
import unittest

PACKAGE = "ironic_tempest_plugin.tests.api.admin."


class Result(unittest.TestResult):
    def __init__(self):
        super().__init__()
        self.passed = set()

    def addSuccess(self, test):
        self.passed.add(test.id().partition("[")[0])

    def problem(self, name):
        """The test's own trouble, or that of its class's set-up or clean-up."""
        owner = name.rpartition(".")[0]
        reasons = [
            f"{test.id()}: {reason}"
            for test, reason in self.errors + self.failures + self.skipped
            if test.id().partition("[")[0] == name or f"({owner})" in test.id()
        ]
        if name in self.passed and not reasons:
            return None
        return "\n".join(reasons) or "It did not run."


def main(path, *names):
    del sys.argv[1:]
    loader, result = unittest.TestLoader(), Result()
    loader.loadTestsFromNames(PACKAGE + name for name in names).run(result)
    problems = {name: result.problem(PACKAGE + name) for name in names}
    pathlib.Path(path).write_text(json.dumps(problems))


if __name__ == "__main__":
    main(*sys.argv[1:])
