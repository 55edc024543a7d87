"""What the last release left in each kind of database, with work in flight, goes on."""

import contextlib

import pytest

from tests.compat import release
from tests.support import servers
from tests.support.fake_neutron import FakeNeutron
from tests.support.fake_switch import CLOSED, IDLE_VLAN, SWITCH_OPTIONS, FakeSwitch
from tests.support.http import eventually
from tests.support.processes import merge_config
from tests.support.service import deployed, neutron_config
from tests.support.switch_nodes import attach, nic_of, node_on
from tests.support.vifs import ASYNC, event, patch, post_events, refusal

pytestmark = pytest.mark.servers


@pytest.mark.parametrize("database", servers.DATABASES)
def test_an_upgrade_keeps_everything(database, tmp_path):
    with contextlib.ExitStack() as stack:
        keep = stack.enter_context
        switch, unread, neutron = keep(FakeSwitch()), keep(FakeSwitch()), keep(FakeNeutron())
        config = merge_config(
            {"database": {"connection": keep(servers.database(database))}},
            {"conductor": {"poll_interval": 0.2}},
            *(SWITCH_OPTIONS, switch.section(), neutron_config(neutron.url)),
        )
        options = {"neutron": False, "mode": "embedded"}
        env = release.old_code(tmp_path, switch.env)
        with deployed(config | unread.section(reads_back="false"), env=env, **options) as old:
            lab, ports = old.lab, [switch.add_port(IDLE_VLAN) for _ in range(4)]
            lab.neutron = neutron
            tagged, leaving, moving, _ = nodes = [node_on(lab, switch, port) for port in ports]
            attach(lab, tagged, 200, tagged=True)
            gone = attach(lab, leaving, 100)
            attach(lab, moving, 101)
            blind = node_on(lab, unread, blind_port := unread.add_port(IDLE_VLAN))
            blind_vif = attach(lab, blind, 102)
            bound, other = lab.live_node(), lab.live_node()
            for node in (bound, other):
                lab.attach(node, lab.vif()).ok()
            leased = lab.live_node(network_interface="standalone", lessee="blue")
            lab.attach(leased, "web-1", ASYNC).ok()
            switch.down = True
            lab.detach(leaving, gone, ASYNC).ok()
            lab.set_target(moving, "cleaning", wait=False)
            history = [each["uuid"] for each in lab.history()]
            old.stop()
        switch.down = False
        neutron.reset_calls()

        lab = keep(deployed(config, env=switch.env, **options)).lab

        wanted = [(None, {200}), CLOSED, (11, set()), CLOSED]
        eventually(lambda: [switch.vlans(port) for port in ports] == wanted)
        assert [lab.node_network(node, wait="ready")["state"] for node in nodes] == ["ready"] * 4
        assert [each["uuid"] for each in lab.history()][: len(history)] == history
        assert neutron.writes() == []
        onto = patch(lab.api, nic_of(lab, other), local_link_connection=lab.links(bound)[0])
        assert refusal(onto) == (400, "switch_port_in_use")
        post_events(lab.api, event("web-1"))
        assert lab.vif_state("web-1") == "active"
        found = lab.api.get("/v1/fleet?find=blue").ok()["nodes"]
        assert [each["uuid"] for each in found] == [leased]
        again = lab.live_node(network_interface="standalone", lessee="blue")
        assert refusal(lab.attach(again, "web-1")) == (400, "vif_held_elsewhere")

        # The switch that could not be read has lost its section, but is not forgotten.
        assert refusal(lab.detach(blind, blind_vif)) == (503, "detach_pending")
        lab.api.post(f"/v1/switches/{unread.name}/forget", {"port_id": blind_port}).ok()
        eventually(lambda: lab.vifs(blind) == [])
