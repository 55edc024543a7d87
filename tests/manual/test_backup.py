"""The manual's steps to create, back up and restore a database on a server."""

import pytest

from tests.manual import steps
from tests.support import private_servers

pytestmark = pytest.mark.servers


@pytest.mark.parametrize(
    ("heading", "place", "scheme"),
    [("MariaDB", 0, "mysql+pymysql"), ("PostgreSQL", 1, "postgresql")],
)
def test_a_restore_brings_back_the_moment_of_the_backup(
    start_service, tmp_path, heading, place, scheme
):
    with private_servers.DATABASES[heading.lower()]() as server:
        env = {"PGHOST": "127.0.0.1", "PGPORT": str(server.port), "PGUSER": "postgres"}

        def run(commands):
            steps.run(steps.with_mariadb(server, commands), env=env, cwd=tmp_path)

        back_up, restore = steps.blocks("backup", heading)
        run(steps.blocks("deployment", "Create the database")[place])
        url = f"{scheme}://ironic_vif:PASSWORD@127.0.0.1:{server.port}/ironic_vif"
        service = start_service({"database": {"connection": url}}, mode="embedded")
        lab = service.lab
        node = lab.live_node("eth0", "eth1", description="räck \N{SATELLITE ANTENNA}")
        kept, later = lab.vif(), lab.vif()
        lab.attach(node, kept).ok()
        before = service.api.get("/v1/nodes/detail").ok()

        run(back_up)
        lab.attach(node, later).ok()
        lab.node()
        service.stop()
        service.neutron.reset_calls()
        run(restore)
        service.start()

        assert service.api.get("/v1/nodes/detail").ok() == before
        assert (lab.vifs(node), lab.vif_state(kept)) == ([kept], "active")
        findings = service.api.get("/v1/audit").ok()["findings"]
        assert [(each["kind"], each["vif"]) for each in findings] == [("unrecorded_binding", later)]
        assert service.neutron.writes() == []
        lab.attach(lab.live_node(), lab.vif()).ok()
