"""Runs tests of the unmodified ironic-tempest-plugin."""

import json
import pathlib
import tempfile

from tests.support import processes
from tests.support.peers import environments
from tests.support.peers.keystone import REGION


def run(keystone, names):
    """Test the catalog's endpoints; map each name to its failure, or None."""
    home = environments.install("tempest", environments.THIS_PROJECT)
    with tempfile.TemporaryDirectory() as temporary:
        directory = pathlib.Path(temporary)
        config = processes.write_config(directory / "tempest.conf", _config(keystone, directory))
        results = directory / "results.json"
        processes.run(
            home / "bin" / "python",
            *(environments.GUESTS / "run_tempest.py", results, *names),
            env={"TEMPEST_CONFIG_DIR": temporary, "TEMPEST_CONFIG": config.name},
            cwd=directory,
            timeout=1800,
        )
        return json.loads(results.read_text())


def _config(keystone, directory):
    absent = dict.fromkeys(("nova", "glance", "cinder", "swift"), False)
    return {
        "auth": {
            "admin_username": keystone.admin["username"],
            "admin_password": keystone.admin["password"],
            "admin_project_name": keystone.admin["project_name"],
            "admin_domain_name": "Default",
            "use_dynamic_credentials": True,
            "create_isolated_networks": False,
        },
        "identity": {"uri_v3": f"{keystone.url}/v3", "region": REGION},
        "service_available": {"ironic": True, "neutron": True, **absent},
        "baremetal": {"driver": "fake-hardware", "max_microversion": "latest"},
        "enforce_scope": {"ironic": True},
        "oslo_concurrency": {"lock_path": directory},
    }
