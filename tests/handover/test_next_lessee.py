"""What `apply`, `reclaim` and `import` leave to a node's next lessee, and how they are finished."""

import json
import shlex
import signal

import pytest

from tests.api.common import add
from tests.handover.racks import give, put, vif
from tests.handover.test_commands import started
from tests.support.lab import fresh_name


def finishing(errors):
    (line,) = (each for each in errors.splitlines() if each.startswith("To finish, run: "))
    return shlex.split(line)[4:]


def test_a_new_lessee_inherits_only_a_vif_that_the_file_names(rack, lab):
    nodes = plain, named = rack.add(2)
    old = {plain: f"{plain}-vlan100", named: fresh_name("web")}
    for node in nodes:
        give(lab, node, lessee="acme", vifs=[{"id": old[node], "vlan": 100, "note": "private"}])
    groups = [
        {"nodes": plain, "set_lessee": "bolt", "vifs": [{"vlan": 100}]},
        {"nodes": named, "set_lessee": "bolt", "vifs": [{"vlan": 100, "id": old[named]}]},
    ]
    file = json.dumps({"groups": groups})

    steps = rack.cli.ok("apply", "-", "--dry-run", "-f", "value", input=file)
    rack.cli.ok("apply", "-", input=file)

    assert f"pass {old[named]} on to bolt" in steps
    assert [[each["vif"] for each in row["vifs"]] for row in rack.rows().values()] == [
        [{"id": f"{plain}-vlan100-2", "vlan": 100}],
        [{"id": old[named], "vlan": 100}],
    ]


@pytest.mark.slow
def test_ports_that_outlive_a_lease_do_not_reach_the_next(rack, lab):
    node = lab.live_node(name=fresh_name("node"), extra={"rack": rack.name})
    network = lab.network(shared=True)
    port = lab.vif(network_id=network, project_id="acme")
    give(lab, node, lessee="acme", vifs=[{"id": port}])
    vifs = [{"network": network}]
    rack.cli.env["OS_NETWORK_ENDPOINT_OVERRIDE"] = lab.neutron.url

    rack.apply(set_lessee=None, vifs=vifs)
    refused = rack.cli("apply", "-", input=rack.file(set_lessee="bolt"))
    assert (lab.vifs(node), "Add `vifs: []`" in refused.stderr) == ([port], True)
    rack.apply(set_lessee="bolt", vifs=vifs)

    assert [lab.neutron_port(each)["project_id"] for each in lab.vifs(node)] == ["bolt"]


def test_an_apply_by_lessee_that_timed_out_is_finished(rack, lab, switch, tmp_path):
    node, other = rack.add(2)
    rack.lease(lessee := fresh_name("acme"), 100)
    file = tmp_path / "bolt.yaml"
    file.write_text(rack.file(lessee=lessee, set_lessee="bolt", vifs=[{"vlan": 200}]))
    switch.open.clear()
    assert put(lab, other, lessee="bolt", vifs=[vif(201)]).status == 202

    first, second = (rack.cli("apply", file, "--timeout", "0") for _ in range(2))
    switch.open.set()

    assert (first.returncode, second.returncode) == (1, 1)
    assert finishing(first.stderr) == finishing(second.stderr)
    assert [row["node"] for row in rack.cli.rows(*finishing(first.stderr))] == [node]
    assert rack.wire(node) == [(200, set())]


def test_a_reclaim_by_lessee_that_was_interrupted_is_finished(rack, lab):
    node, lessee = lab.live_node(extra={"rack": rack.name}), fresh_name("acme")
    rack.cli.env["OS_NETWORK_ENDPOINT_OVERRIDE"] = lab.neutron.url
    rack.apply(set_lessee=lessee, vifs=[{"network": lab.network(shared=True)}])
    (port,) = lab.vifs(node)
    held = lab.neutron.hold("PUT", port)
    with started(rack, "reclaim", "--lessee", lessee, "-f", "json") as run:
        held.wait()
        run.send_signal(signal.SIGINT)
        output, errors = run.communicate(timeout=30)
    held.release()

    assert "clean-up in Neutron is pending" in json.loads(output)[0]["detail"]
    rack.cli.ok(*finishing(errors))
    assert port not in [each["id"] for each in lab.neutron_ports()]


def test_a_file_s_slips_are_found_before_any_change(rack):
    first, second = rack.add(2)
    groups = [
        {"nodes": first, "vifs": [{"vlan": 140, "id": f"{second}-vlan141"}]},
        {"nodes": second, "vifs": [{"vlan": 141}]},
    ]
    before = rack.rows()

    clash = rack.cli("apply", "-", input=json.dumps({"groups": groups}))
    none = rack.cli("apply", "-", input=rack.file(set_lessee="none"))

    assert f"is given to both {first} and {second}" in clash.stderr
    assert "write null" in none.stderr
    assert rack.rows() == before


def test_an_observed_node_that_is_retired_is_skipped(rack, lab):
    (node,) = rack.add()
    give(lab, node, managed=False)
    lab.api.patch(f"/v1/nodes/{node}", [add("/retired", True)]).ok()

    assert [row["result"] for row in rack.apply(status=1, set_lessee="bolt")] == ["skipped"]
    assert rack.rows()[node]["lessee"] is None


def test_an_import_says_what_stands_in_a_lease_s_way(rack, lab):
    dirty, held = rack.add(2)
    lab.api.put(f"/v1/nodes/{dirty}/maintenance", {"reason": "Not wiped."})
    give(lab, held, lessee="acme", vifs=[vif(100)])

    def leasing(node):
        file = json.dumps({"nodes": [{"name": node, "lessee": "bolt"}]})
        return rack.cli("import", "-", "--dry-run", "--exit-code", input=file)

    warned, refused = leasing(dirty), leasing(held)

    assert (warned.returncode, f"Node {dirty} is in maintenance" in warned.stderr) == (6, True)
    assert (refused.returncode, "ironic-vif reclaim" in refused.stderr) == (1, True)
    assert refused.stderr.count(f"Node {held}") == 1


def test_a_period_s_history_is_whole_and_a_mistyped_node_is_an_error(rack, lab):
    node = lab.node(network_interface="noop")
    for number in range(30):
        lab.api.patch(f"/v1/nodes/{node}", [add("/lessee", f"project-{number}")]).ok()
    period = ("history", node, "--action", "lease", "--since", "2000-01-01")

    whole = rack.cli.rows(*period)

    assert (len(whole), rack.cli.rows(*period, "--last", "2")) == (59, whole[-2:])
    mistyped = rack.cli("usage", fresh_name("node"))
    assert (mistyped.returncode, "No node is named" in mistyped.stderr) == (1, True)
