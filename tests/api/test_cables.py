"""The inventory from the switches' side."""

from tests.support.fake_switch import FakeSwitch

MAC = "52:00:00:00:00:0a"


def test_a_switch_has_its_cables_however_the_links_name_it(start_service):
    with FakeSwitch("leaf1") as switch:
        service = start_service(switch.section(mac_address=MAC), neutron=False, env=switch.env)
        lab, api = service.lab, service.api
        ends = [{"switch_id": MAC}, {"switch_info": "LEAF1"}, {"switch_info": "other"}] * 2
        for number, end in enumerate(ends):
            node = lab.node(network_interface="noop")
            lab.port(node, local_link_connection={**end, "port_id": f"p{number}"})

        for name in ("leaf1", MAC.upper()):
            first = api.get(f"/v1/cables?switch={name}&limit=3").ok()
            rest = api.get(first["next"].removeprefix(service.url)).ok()
            found = [(each["switch"], each["port_id"]) for each in first["cables"] + rest["cables"]]
            assert found == [("leaf1", port) for port in ("p0", "p1", "p3", "p4")]
            assert (first["configured_as"], "next" in rest) == ("leaf1", False)
        assert api.get("/v1/cables/switches").ok()["switches"] == [
            {"name": "leaf1", "cables": 4},
            {"name": "other", "cables": 2},
        ]
