"""The lab for newcomers does what it and the manual say."""

import re
import sys

import pytest

from tests.support import processes
from tools import lab

pytestmark = pytest.mark.ci


def test_ping_works_within_a_tenant_and_not_across():
    commands = re.findall(r"^  (.*)", lab.WELCOME, re.MULTILINE)
    manual = (processes.PROJECT_ROOT / "doc/source/switches.rst").read_text()
    assert [each for each in commands if each not in manual] == []
    script = "".join(f"{each} </dev/null; echo status=$?\n" for each in commands)

    output = processes.run(
        *(sys.executable, "-m", "tools.lab"),
        input=f"{script}on leaf1 ovs-vsctl get port p1 tag -- get port p2 tag\n",
        cwd=processes.PROJECT_ROOT,
    )

    assert re.findall(r"status=(\d+)", output) == ["0"] * 6 + ["1", "0"]
    assert output.split()[-2:] == ["2", "3"]
