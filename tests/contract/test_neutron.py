"""What the fake Neutron and the real one must both do.

``tests/peers/test_neutron_contract.py`` runs these classes on the real one.
"""

import concurrent.futures
import uuid

import pytest

from tests.support.http import eventually, query
from tests.support.lab import PHYSNET, fresh_mac, fresh_name

UNBIND = {"binding:host_id": "", "binding:profile": {}}
ACTIVE = ("ACTIVE", "other")
UNBOUND = ("DOWN", "unbound")
FAILED = ("DOWN", "binding_failed")
BOOT_FILE = {"opt_name": "67", "opt_value": "boot.efi", "ip_version": 4}
CLIENT_ID = {"opt_name": "61", "opt_value": "ff:00:01", "ip_version": 4}


def refusal(reply):
    return reply.status, reply.error["type"]


def options(port):
    return {o["opt_name"]: o["opt_value"] for o in port["extra_dhcp_opts"]}


class TestBinding:
    def test_the_reply_says_down_though_the_port_is_active(self, site):
        vif = site.vif()
        reply = site.update(vif, site.binding())
        assert (reply["status"], reply["binding:vif_type"]) == ("DOWN", "other")
        assert site.state(vif) == ACTIVE

    def test_a_refused_binding_is_no_error(self, site):
        vif = site.vif()
        reply = site.update(vif, site.binding(port_id="fail"))
        assert reply["binding:vif_type"] == "binding_failed"
        assert site.state(vif) == FAILED
        assert site.read(vif)["binding:host_id"] == site.host

    def test_a_host_without_links_fails_to_bind(self, site):
        vif = site.vif()
        site.update(vif, {**site.binding(), "binding:profile": {}})
        assert site.state(vif) == FAILED

    @pytest.mark.parametrize("port_id", ["eth0", "fail"])
    @pytest.mark.parametrize("host", ["", None])
    def test_unbind(self, site, port_id, host):
        vif = site.bound_vif(port_id=port_id)
        reply = site.update(vif, {**UNBIND, "binding:host_id": host})
        assert (reply["status"], reply["binding:vif_type"]) == UNBOUND
        assert site.state(vif) == UNBOUND
        assert UNBIND.items() <= site.read(vif).items()

    def test_a_changed_binding_is_down_until_the_switch_is_done(self, site):
        vif = site.bound_vif()
        site.update(vif, site.binding(port_id="late:600"))
        assert site.state(vif) == ("DOWN", "other")

    def test_a_late_switch_activates_the_port_in_a_new_revision(self, site):
        vif = site.vif()
        reply = site.update(vif, site.binding(port_id="late:0.2"))
        eventually(lambda: site.state(vif) == ACTIVE)
        assert site.revision(vif) > reply["revision_number"]

    def test_another_host_takes_a_bound_port_without_complaint(self, site):
        vif = site.bound_vif()
        site.update(vif, site.binding(site.other_host))
        assert site.state(vif) == ACTIVE
        assert site.read(vif)["binding:host_id"] == site.other_host

    def test_an_unbind_overtakes_a_bind_that_is_still_in_the_switch(self, site):
        vif = site.vif()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            bind = pool.submit(site.update, vif, site.binding(port_id="slow:1"))
            eventually(lambda: site.read(vif)["binding:host_id"])
            site.update(vif, UNBIND)
            bind.result()
        assert site.state(vif) == UNBOUND

    def test_a_port_created_with_dhcp_options_binds_by_put(self, site):
        vif = site.vif(extra_dhcp_opts=[BOOT_FILE])
        assert site.state(vif) == UNBOUND
        site.update(vif, site.binding())
        assert site.state(vif) == ACTIVE
        assert site.read(vif)["extra_dhcp_opts"] == [BOOT_FILE]

    def test_a_port_can_be_created_bound(self, site):
        assert site.state(site.vif(**site.binding())) == ACTIVE


class TestRevisions:
    def test_a_stale_write_is_refused(self, site):
        vif = site.vif()
        seen = site.revision(vif)
        site.put(vif, {"name": "renamed"}, seen).ok()
        late = site.put(vif, site.binding(), seen)
        assert refusal(late) == (412, "RevisionNumberConstraintFailed")
        assert site.state(vif) == UNBOUND

    def test_a_stale_write_that_changes_nothing_is_accepted(self, site):
        vif = site.vif()
        seen = site.revision(vif)
        site.update(vif, {"name": "renamed"})
        assert site.put(vif, UNBIND, seen).status == 200

    def test_a_fence_stops_a_bind_that_lands_late(self, site):
        vif = site.vif()
        seen = site.revision(vif)
        site.put(vif, {"binding:profile": {"fence": 1}}, seen).ok()
        assert site.put(vif, site.binding(), seen).status == 412
        assert site.state(vif) == UNBOUND

    def test_a_stale_unbind_is_refused(self, site):
        vif = site.bound_vif()
        seen = site.revision(vif)
        site.update(vif, site.binding(site.other_host))
        assert site.put(vif, UNBIND, seen).status == 412
        assert site.state(vif) == ACTIVE

    def test_a_stale_delete_is_refused(self, site):
        vif = site.vif()
        stale = {"If-Match": f"revision_number={site.revision(vif)}"}
        site.update(vif, {"name": "renamed"})
        assert site.api.delete(f"/v2.0/ports/{vif}", headers=stale).status == 412

    def test_replies_to_bind_and_unbind_are_behind_the_store(self, site):
        vif = site.vif()
        for change in (site.binding(), UNBIND):
            reply = site.put(vif, change, site.revision(vif)).ok()["port"]
            assert reply["revision_number"] < site.revision(vif)

    def test_a_profile_alone_moves_an_unbound_port(self, site):
        vif = site.vif()
        for profile in ({"fence": 1}, {}):
            seen = site.revision(vif)
            site.put(vif, {"binding:profile": profile}, seen).ok()
            assert site.revision(vif) > seen
            assert site.state(vif) == UNBOUND

    def test_unbinding_an_unbound_port_does_not_move_it(self, site):
        vif = site.vif()
        site.update(vif, UNBIND)
        seen = site.revision(vif)
        site.update(vif, UNBIND)
        assert site.revision(vif) == seen

    def test_repeating_a_binding_changes_nothing(self, site):
        vif, binding = site.vif(), site.binding()
        site.update(vif, binding)
        seen = site.revision(vif)
        assert site.update(vif, binding)["status"] == "ACTIVE"
        assert site.revision(vif) == seen


class TestMacAddresses:
    @pytest.mark.parametrize("also", [{}, UNBIND], ids=["alone", "with-unbind"])
    @pytest.mark.parametrize("mac", ["52:00:00:00:00:01", None])
    def test_a_bound_port_keeps_its_mac(self, site, mac, also):
        vif = site.bound_vif()
        reply = site.put(vif, {"mac_address": mac, **also})
        assert refusal(reply) == (409, "PortBound")
        assert site.state(vif) == ACTIVE

    def test_mac_and_binding_go_in_one_request_that_can_be_repeated(self, site):
        vif, mac = site.vif(), fresh_mac()
        change = {"mac_address": mac, **site.binding()}
        site.update(vif, change)
        assert site.update(vif, change)["mac_address"] == mac
        assert site.state(vif) == ACTIVE

    def test_a_failed_port_is_unbound_and_gets_a_new_mac_at_once(self, site):
        vif = site.bound_vif(port_id="fail")
        old = site.read(vif)["mac_address"]
        site.update(vif, {"mac_address": None, **UNBIND})
        assert site.read(vif)["mac_address"] != old
        assert site.state(vif) == UNBOUND

    def test_a_mac_is_unique_on_its_network_only(self, site):
        mac = fresh_mac()
        holder = site.read(site.vif(mac_address=mac))
        site.vif(mac_address=mac, network_id=site.lab.network())
        vif = site.vif()
        reply = site.put(vif, {"mac_address": mac, **site.binding()})
        assert refusal(reply) == (409, "MacAddressInUse")
        assert site.state(vif) == UNBOUND
        found = site.lab.neutron_ports(mac_address=mac, network_id=holder["network_id"])
        assert [port["id"] for port in found] == [holder["id"]]


class TestDhcpOptions:
    def test_options_merge_by_name_and_null_removes(self, site):
        vif = site.vif(extra_dhcp_opts=[BOOT_FILE])
        for change, expected in [
            ([CLIENT_ID], {"67": "boot.efi", "61": "ff:00:01"}),
            ([], {"67": "boot.efi", "61": "ff:00:01"}),
            ([{**BOOT_FILE, "opt_value": None}], {"61": "ff:00:01"}),
            ([{**BOOT_FILE, "opt_value": None}], {"61": "ff:00:01"}),
            ([{"opt_name": "61", "opt_value": "ff:02"}], {"61": "ff:02"}),
        ]:
            site.update(vif, {"extra_dhcp_opts": change})
            assert options(site.read(vif)) == expected

    def test_an_option_leaves_a_binding_active(self, site):
        vif = site.bound_vif()
        site.update(vif, {"extra_dhcp_opts": [CLIENT_ID]})
        assert site.state(vif) == ACTIVE


class TestEvents:
    def test_the_life_of_a_port(self, site):
        vif = site.bound_vif()
        mac = site.read(vif)["mac_address"]
        moved = site.binding(site.other_host)
        for change in (moved, moved, UNBIND):
            site.update(vif, change)
        events = site.events_until_deletion(vif)
        assert [
            (event["event"], event["status"], event.get("binding:host_id")) for event in events
        ] == [
            ("network.bind_port", "ACTIVE", site.host),
            ("network.unbind_port", "DOWN", site.other_host),
            ("network.bind_port", "ACTIVE", site.other_host),
            ("network.unbind_port", "DOWN", None),
            ("network.delete_port", "DELETED", None),
        ]
        assert events[0] == {
            "event": "network.bind_port",
            "port_id": vif,
            "mac_address": mac,
            "status": "ACTIVE",
            "binding:host_id": site.host,
            "binding:vnic_type": "baremetal",
            "answer": 204,
        }

    def test_failures_and_other_kinds_of_port_are_silent(self, site):
        others = [
            site.vif(**{**site.binding(), "binding:vnic_type": kind})
            for kind in ("normal", "smart-nic")
        ]
        for other in others:
            site.api.delete(f"/v2.0/ports/{other}").ok()
        vif = site.bound_vif(port_id="fail")
        site.update(vif, UNBIND)
        assert len(site.events_until_deletion(vif)) == 1
        assert [site.relay.events_of(other) for other in others] == [[], []]


class TestQueries:
    def test_ids_and_fields(self, site):
        vifs = sorted([site.vif(), site.vif()])
        found = site.lab.neutron_ports(id=[*vifs, uuid.uuid4()], fields=["id", "status"])
        assert sorted(found, key=lambda port: port["id"]) == [
            {"id": vif, "status": "DOWN"} for vif in vifs
        ]

    def test_too_many_ids(self, site):
        ids = [uuid.uuid4() for _ in range(110)]
        assert site.api.get(query("/v2.0/ports", id=ids[:100])).status == 200
        assert site.api.get(query("/v2.0/ports", id=ids)).status == 414

    @pytest.mark.parametrize("key", ["name", "device_owner", "binding:host_id"])
    def test_filter(self, site, key):
        vif, value = site.vif(**{key: fresh_name()}), fresh_name()
        site.update(vif, {key: value})
        found = site.api.get(query("/v2.0/ports", **{key: value})).ok()["ports"]
        assert [port["id"] for port in found] == [vif]

    @pytest.mark.parametrize("key", ["binding:vnic_type", "changed_since"])
    def test_not_a_filter(self, site, key):
        assert site.api.get(f"/v2.0/ports?{key}=baremetal").status == 400

    def test_bulk_creation_and_paging(self, site):
        network = site.lab.network()
        body = {"ports": [{"network_id": network}] * 5}
        created = site.api.post("/v2.0/ports", body).ok()["ports"]
        pages, following = [], [f"/v2.0/ports?network_id={network}&limit=2"]
        while following:
            page = site.api.get(following[0]).ok()
            pages.append([port["id"] for port in page["ports"]])
            links = page["ports_links"]
            following = [x["href"] for x in links if x["rel"] == "next"]
        ids = sorted(port["id"] for port in created)
        assert pages == [ids[:2], ids[2:4], ids[4:]]

    def test_a_marker_that_is_gone_fails_the_list(self, site):
        reply = site.api.get(f"/v2.0/ports?limit=2&marker={uuid.uuid4()}")
        assert refusal(reply) == (404, "PortNotFound")

    @pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
    def test_unknown_port(self, site, method):
        body = {"port": {"name": "x"}} if method == "PUT" else None
        reply = site.api.request(method, f"/v2.0/ports/{uuid.uuid4()}", body)
        assert refusal(reply) == (404, "PortNotFound")

    @pytest.mark.parametrize("key", ["status", "network_id", "colour"])
    def test_not_writable(self, site, key):
        assert site.put(site.vif(), {key: str(uuid.uuid4())}).status == 400

    def test_unknown_security_group(self, site):
        reply = site.put(site.vif(), {"security_groups": [str(uuid.uuid4())]})
        assert refusal(reply) == (404, "SecurityGroupNotFound")


class TestNetworks:
    def test_a_name_is_a_filter_and_not_an_address(self, site):
        name = fresh_name()
        ident = site.lab.network(name=name)
        [found] = site.api.get(f"/v2.0/networks?name={name}").ok()["networks"]
        assert found["id"] == ident
        assert found["provider:physical_network"] == PHYSNET
        assert site.api.get(f"/v2.0/networks/{name}").status == 404

    def test_an_ordinary_network_gives_an_address_at_once(self, site):
        network = site.lab.network()
        subnet = site.lab.subnet(network)
        port = site.read(site.vif(network_id=network))
        assert port["ip_allocation"] == "immediate"
        assert [ip["subnet_id"] for ip in port["fixed_ips"]] == [subnet]
        none = site.read(site.vif(network_id=network, fixed_ips=[]))
        assert (none["ip_allocation"], none["fixed_ips"]) == ("none", [])

    def test_a_routed_network_gives_an_address_with_the_host(self, site):
        network = site.lab.network()
        path = f"/v2.0/segments?network_id={network}"
        [segment] = site.api.get(path).ok()["segments"]
        assert segment["physical_network"] == PHYSNET
        subnet = site.lab.subnet(network, segment_id=segment["id"])
        shown = site.api.get(f"/v2.0/networks/{network}").ok()["network"]
        assert (shown["l2_adjacency"], shown["subnets"]) == (False, [subnet])
        vif = site.vif(network_id=network)
        port = site.read(vif)
        assert (port["ip_allocation"], port["fixed_ips"]) == ("deferred", [])

        for change in ({**site.binding(), "binding:profile": {}}, UNBIND):
            site.update(vif, change)
            port = site.read(vif)
            assert [ip["subnet_id"] for ip in port["fixed_ips"]] == [subnet]
            assert port["ip_allocation"] == "deferred"

    def test_only_an_admin_sees_where_a_network_is(self, site):
        network = site.lab.network()
        [segment] = site.api.get(f"/v2.0/segments?network_id={network}").ok()["segments"]
        subnet = site.lab.subnet(network, segment_id=segment["id"])
        with site.without_admin() as api:
            shown = api.get(f"/v2.0/networks/{network}").ok()["network"]
            assert [key for key in shown if key.startswith(("provider:", "segments"))] == []
            assert "segment_id" not in api.get(f"/v2.0/subnets/{subnet}").ok()["subnet"]
            assert api.get(f"/v2.0/segments/{segment['id']}").status == 404

    def test_a_port_gets_an_address_of_each_version_or_as_many_as_it_asks(self, site):
        network = site.lab.network()
        stateful = {"ip_version": 6, "ipv6_address_mode": "dhcpv6-stateful"}
        four = site.lab.subnet(network, enable_dhcp=False)
        six = site.lab.subnet(network, "2001:db8::/64", **stateful)
        subnets = site.api.get(f"/v2.0/subnets?network_id={network}").ok()["subnets"]
        assert {s["id"]: (s["enable_dhcp"], s["ipv6_address_mode"]) for s in subnets} == {
            four: (False, None),
            six: (True, "dhcpv6-stateful"),
        }
        vif = site.vif(network_id=network)
        given = site.read(vif)["fixed_ips"]
        assert sorted(ip["subnet_id"] for ip in given) == sorted([four, six])
        more = site.update(vif, {"fixed_ips": [*given, {"subnet_id": six}]})["fixed_ips"]
        assert len({ip["ip_address"] for ip in [*given, *more]}) == len(more) == 3
        many = site.read(site.vif(network_id=network, fixed_ips=[{"subnet_id": six}] * 4))
        assert len({ip["ip_address"] for ip in many["fixed_ips"]}) == 4

    @pytest.mark.parametrize("asks", [False, True])
    def test_a_slaac_subnet_gives_an_address_unasked(self, site, asks):
        network = site.lab.network()
        four = site.lab.subnet(network)
        slaac = site.lab.subnet(network, "2001:db8::/64", ip_version=6, ipv6_address_mode="slaac")
        vif = site.vif(network_id=network, fixed_ips=[{"subnet_id": four}] if asks else None)
        given = [ip["subnet_id"] for ip in site.read(vif)["fixed_ips"]]
        assert sorted(given) == sorted([four, slaac])
