"""The request needs each rule that its parts need."""

from tests.handover.racks import give, put, vif
from tests.tenants.site import Site


def test_a_lessee_may_do_in_one_request_only_what_it_may_do_in_several():
    with Site() as site:
        root, blue, red = map(site.lab, ("system-admin", "blue-manager", "red-manager"))
        node = site.node("standalone", lessee="blue")
        give(root, node, vifs=[web := vif(100)])

        for body, rule in (
            ({"lessee": "red", "vifs": []}, "node:update:lessee"),
            ({"vifs": [{**web, "vlan": 101}]}, "node:vif:attach:vlan"),
            ({"vifs": [{**web, "addresses": ["192.0.2.99/24"]}]}, "node:vif:attach:vlan"),
        ):
            for dry_run in (True, None):
                refused = put(blue, node, dry_run=dry_run, **body)
                assert (refused.status, refused.text.count(rule), refused.text.count("policy")) == (
                    403,
                    1,
                    1,
                )
        (plan,) = red.api.post("/v1/fleet/dry_run", {"nodes": [{"node": node}]}).ok()["nodes"]
        assert plan["error"]["code"] == "node_not_found"
        give(blue, node, lessee="blue", vifs=[web])

        in_neutron = site.node("neutron", lessee="blue")
        theirs = {"id": root.vif(project_id="red")}
        assert put(blue, in_neutron, vifs=[theirs]).error["code"] == "vif_unknown"

        wired = site.node("switch", lessee="blue")
        give(root, wired, vifs=[old := vif(100)])
        site.switch.deaf = tuple(site.switch.ports)
        put(root, wired, lessee="red", vifs=[]).ok()
        seen = [[each["id"] for each in lab.node_network(wired)["vifs"]] for lab in (root, red)]
        assert seen == [[old["id"]], []]
