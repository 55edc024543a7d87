"""The manual's walk-through, line by line, against the real Neutron."""

import doctest
import os
import re
import shutil
import textwrap

import pytest

from tests.support import processes

SOURCE = processes.PROJECT_ROOT / "doc" / "source"


@pytest.fixture(scope="module")
def service(deploy):
    with deploy({"DEFAULT": {"rbac_service_role_elevated_access": True}}, secure=True) as running:
        yield running


def steps():
    """Each command with the output that the page shows for it."""
    page = (SOURCE / "walkthrough.rst").read_text()
    blocks = map(textwrap.dedent, re.findall(r"code-block:: console\n\n((?:   .*\n)+)", page))
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks), re.MULTILINE)


def test_the_walkthrough(lab, keystone, neutron, clients, tmp_path):
    shutil.copy(SOURCE / "examples" / "cabling.csv", tmp_path)
    lab.network(name="blue")
    project = {f"OS_{key.upper()}": value for key, value in keystone.service_user.items()}
    operator = {f"OS_{k.upper()}": v for k, v in keystone.admin.items() if "project" not in k}
    env = {"PATH": f"{clients}{os.pathsep}{os.environ['PATH']}"}
    assert len(steps()) > 10

    for command, shown in steps():
        # Neutron's ports belong to a project, and the fleet to the system.
        login = project if "openstack port" in command else {**operator, "OS_SYSTEM_SCOPE": "all"}
        script = f'{command}; echo "VIF=$VIF"'
        output, _, vif = processes.run(
            "sh", "-c", script, env={**env, **login}, cwd=tmp_path
        ).rpartition("VIF=")
        env["VIF"] = vif.strip()
        output = re.sub(r" +\n", "\n", output)
        assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), (
            command,
            output,
        )
        if command.startswith("ironic-vif import"):
            neutron.wait_for_agent(lab.api.get("/v1/nodes/rack1-07").ok()["uuid"])
