"""An import shows what it changes, and undoes nothing unseen."""

import signal
import subprocess

import pytest

from tests.client.test_import import LiveRack, row, sheet
from tests.support import processes
from tests.support.cli import Cli
from tests.support.http import eventually
from tests.support.lab import fresh_mac, fresh_name
from tests.support.switch_nodes import attach, link, node_on
from tests.support.vifs import patch

OLD, NEW, OTHER = "52:54:00:00:04:01", "52:54:00:00:04:02", "52:54:00:00:04:03"


class Fleet:
    """One node, n1, with a lone NIC and a bond."""

    def __init__(self, service):
        self.api, self.lab, self.cli = service.api, service.lab, Cli(service.url)
        about = {"network_interface": "standalone", "extra": {"rack": "r1"}, "description": "first"}
        node = self.lab.node(name="n1", lessee="acme", **about)
        self.api.put("/v1/nodes/n1/traits", {"traits": ["CUSTOM_B", "CUSTOM_A"]}).ok()
        self.port = f"/v1/ports/{self.lab.port(node, address=OLD)}"
        self.bond = self.lab.group(node, name="n1-bond0", members=1)
        self.member = self.lab.port(node, address=OTHER, portgroup_uuid=self.bond)

    def change(self, **fields):
        patch(self.api, "/v1/nodes/n1", **fields).ok()

    def state(self):
        return self.api.get("/v1/nodes/n1").ok()["lessee"], self.api.get(self.port).ok()["address"]


@pytest.fixture
def fleet(start_service):
    return Fleet(start_service(neutron=False))


@pytest.mark.parametrize("form", ["csv", "yaml", "json"])
def test_a_stale_export_mends_a_mac_and_undoes_nothing(fleet, form):
    mended = fleet.cli.ok("export", "-f", form).replace(OLD, NEW)
    fleet.change(lessee="bolt")
    patch(fleet.api, f"/v1/portgroups/{fleet.bond}", mode="802.3ad").ok()
    fleet.api.delete(f"/v1/ports/{fleet.member}").ok()

    for flag, mac in (("--dry-run", OLD), ("--yes", NEW)):
        done = fleet.cli("import", flag, "-", input=mended)

        assert done.stdout.splitlines()[:-1] == [f'n1: port {OLD} address: "{OLD}" -> "{NEW}"']
        assert (
            'lessee has changed since the export, so it stays "bolt" and not "acme"' in done.stderr
        )
        assert 'stays "802.3ad"' in done.stderr
        assert f"port {OTHER} was removed since the export" in done.stderr
        assert (done.returncode, fleet.state()) == (0, ("bolt", mac))

    undone = fleet.cli.ok("import", "--overwrite", "-", input=mended)
    assert 'n1: lessee: "bolt" -> "acme"' in undone
    assert f"n1: port {OTHER} is created" in undone
    assert fleet.state() == ("acme", NEW)
    assert fleet.lab.history(action="lease")[-1]["lessee"] == "acme"


def test_a_record_that_both_have_changed_is_refused(fleet):
    edited = fleet.cli.ok("export", "-f", "csv").replace(OLD, NEW).replace("first", "second")
    fleet.change(lessee="bolt")

    done = fleet.cli("import", "--yes", "-", input=edited)

    assert (done.returncode, fleet.state()) == (1, ("bolt", OLD))
    assert "lessee is 'bolt' now, and 'acme' in the file" in done.stderr


def test_an_edit_of_a_fresh_export_needs_no_consent(fleet):
    edited = fleet.cli.ok("export").replace("acme", "bolt").replace("r1", "r2")
    # Neither is a value of the file.
    fleet.change(resource_class="later")
    fleet.lab.set_target("n1", "tenant")

    assert fleet.cli.ok("import", "-", input=edited).splitlines()[:-1] == [
        'n1: lessee: "acme" -> "bolt"',
        'n1: extra.rack: "r1" -> "r2"',
    ]
    assert "Nothing to change" in fleet.cli.ok("import", "-", input=edited)
    fleet.api.delete("/v1/nodes/n1").ok()
    assert "n1: is created" in fleet.cli.ok("import", "--dry-run", "-", input=edited)


@pytest.mark.parametrize("later", ["bolt", None])
def test_an_export_of_an_earlier_release_asks_before_it_changes_a_lessee(fleet, later):
    lines = fleet.cli.ok("export").splitlines()
    released = "\n".join(line for line in lines if "fingerprint" not in line)
    fleet.change(lessee=later)

    done = fleet.cli("import", "-", input=released)

    assert (done.returncode, fleet.state()) == (1, (later, OLD))
    assert "the lessee or the owner of 1 node: n1." in done.stderr
    assert '-> "acme"' in fleet.cli.ok("import", "--yes", "-", input=released)
    assert fleet.state() == ("acme", OLD)


def cabled(switched, port):
    return f"node,mac,switch,switch port\nn1,{OLD},{switched.switch.name},{port}"


def live_node(switched):
    """Its switch port and a spare one, both in the switch's last reading."""
    lab, switch = switched.lab, switched.switch
    ports = switch.add_port(), switch.add_port()
    node = node_on(lab, switch, name="n1")
    nic = lab.port(node, address=OLD, local_link_connection=link(switch, ports[0]))
    attach(lab, node, 100)
    return f"/v1/ports/{nic}", *ports


def test_a_port_that_the_switch_lacks_is_refused_before_anything_changes(switched):
    cli, (_, port, spare) = Cli(switched.url), live_node(switched)
    writes = len(switched.switch.writes)

    for flag in ("--dry-run", "--yes"):
        done = cli("import", flag, "-", input=cabled(switched, "nowhere"))
        assert done.returncode == 1
        assert f"-:2: Node n1: Switch {switched.switch.name} had no port 'nowhere'" in done.stderr

    assert (switched.lab.links("n1")[0]["port_id"], len(switched.switch.writes)) == (port, writes)
    cli.ok("import", "--yes", "-", input=cabled(switched, spare))
    assert switched.lab.node_network("n1", wait="ready")["state"] == "ready"


@pytest.mark.parametrize("in_a_move", [False, True])
def test_a_corrected_port_takes_the_old_error_away(switched, in_a_move):
    lab, switch = switched.lab, switched.switch
    nic, port, spare = live_node(switched)
    if in_a_move:
        lab.set_target("n1", "none")
    patch(lab.api, nic, local_link_connection=link(switch, "nowhere"))
    if in_a_move:
        lab.set_target("n1", "tenant", wait=False)
    assert "nowhere" in lab.node_network("n1", wait="ready")["reason"]

    Cli(switched.url).ok("import", "--yes", "-", input=cabled(switched, spare))

    network = lab.node_network("n1", wait="ready")
    assert (network["state"], "nowhere" in str(network)) == ("ready", False)
    assert switch.vlans(spare)[0] == 100 != switch.vlans(port)[0]
    assert lab.api.get("/v1/attention").ok()["total"] == 0


def test_beside_a_nic_that_boots_a_blank_one_does_not(cli, lab):
    marked, blank, macs = fresh_name(), fresh_name(), [fresh_mac() for _ in range(4)]
    cells = zip((marked, marked, blank, blank), macs, ("", "yes", "", ""), strict=True)
    rows = (row(node, mac).removesuffix("true") + pxe for node, mac, pxe in cells)

    cli.ok("import", "--network-interface", "neutron", "-", input=sheet(*rows))

    def booting(node):
        return {each["address"] for each in lab.set_target(node, "provisioning")["service_ports"]}

    assert (booting(marked), booting(blank)) == ({macs[1]}, {*macs[2:]})


def test_on_ctrl_c_it_says_what_was_done(cli, lab, tmp_path):
    rack, file = LiveRack(lab, 2), tmp_path / "new.csv"
    first, second = rack.macs
    slow = rack.sheet("a", "b").replace(rack.link("a")["port_id"], "late:30")
    file.write_text(f"{slow}\n{row(fresh_name())}")
    argv = [processes.command("ironic-vif"), "import", "--yes", "--parallel", "1", file]

    with subprocess.Popen(argv, env=cli.env, stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: lab.node_network(first)["vifs"][0]["state"] == "binding")
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1]

    assert (process.returncode, "Traceback" in said) == (130, False)
    # The second request's answer may still have been on its way.
    assert "Imported 2 of 3 nodes." in said or "perhaps stored: 1 more" in said
    assert "Created: 1 node, 1 port." in said
    assert lab.links(second) == [rack.link(1)]
