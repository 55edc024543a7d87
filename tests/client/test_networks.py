"""The service's own networks through the commands, as operators and tenants use them."""

import json
import re

import pytest
import yaml

from tests.support import users
from tests.support.cli import Cli
from tests.support.lab import fresh_name
from tests.tenants.site import Site


@pytest.fixture(scope="module")
def site():
    with Site({"conductor": {"networks_per_project": -1}}) as running:
        yield running


@pytest.fixture
def root(site):
    return Cli(site.service.url, **users.login("system-admin"))


@pytest.fixture
def blue(site):
    return Cli(site.service.url, **users.login("blue-manager"))


@pytest.fixture
def name():
    return fresh_name("net")


def stored(site, name):
    found = site.lab("system-admin").api.get(f"/v1/networks?name={name}").ok()["networks"]
    return {each["project"]: each for each in found}


def vifs(site, node):
    return site.lab("system-admin").api.get(f"/v1/nodes/{node}/vifs?detail=true").ok()["vifs"]


def ips(vif):
    return [each["ip_address"] for each in vif["fixed_ips"]]


def apply(cli, *flags, status=0, **file):
    done = cli("apply", "-", "-f", "json", *flags, input=yaml.dump(file, sort_keys=False))
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status == 1 else json.loads(done.stdout)


def test_a_network_is_created_changed_and_deleted(site, blue, name):
    made = blue.rows(
        *("network", "create", name, "--cidr=10.0.0.0/24", "--cidr=2001:db8::/64", "--mtu=1400"),
        *("--gateway=10.0.0.1", "--reserved=10.0.0.2-10.0.0.9", "--dns=10.0.0.2", "--share=red"),
        *("--route=10.1.0.0/16=10.0.0.3", "--physical-network=physnet1"),
    )
    assert made == {**stored(site, name)["blue"], "members": []}
    assert (made["mtu"], made["gateway"], made["shared_with"]) == (1400, "10.0.0.1", ["red"])
    assert "10.1.0.0/16 via 10.0.0.3" in blue.ok("network", "show", name)
    assert "10.0.0.0/24, 2001:db8::/64" in blue.ok("network", "list", "--name", name)

    blue.ok(
        "network", "set", name, "--share=green", "--unshare=red", "--unset=routes", "--mtu=1400"
    )
    [now] = blue.rows("network", "list", "--name", name)
    assert (now["shared_with"], now["routes"], now["mtu"]) == (["green"], [], 1400)
    assert now["dns"] == ["10.0.0.2"]
    assert blue("network", "set", name).returncode == 2
    assert blue("network", "create", fresh_name(), "--vlan=150").returncode == 1

    done = blue("network", "delete", "nothing", name)
    assert (done.returncode, done.stderr) == (1, "Network nothing could not be found.\n")
    assert stored(site, name) == {}


def test_an_operator_chooses_the_project_and_the_vlan(root, name):
    made = root.rows("network", "create", name, "--project=red", "--vlan=177")

    assert (made["project"], made["vlan"]) == ("red", 177)


@pytest.mark.parametrize("kind", ["switch", "standalone"])
def test_a_tenant_attaches_and_each_command_shows_it(site, blue, name, kind):
    node = site.node(kind, name=(label := fresh_name("n")), lessee="blue")
    for each, cidr in ((name, "10.7.0.0/24"), (f"{name}-b", "10.8.0.0/24")):
        site.lab("blue-manager").api.post("/v1/networks", {"name": each, "cidr": cidr}).ok()

    [row] = blue.rows("attach", node, "--network", name)
    blue.ok("attach", node, f"{label}-2", f"--network={name}-b", "--tagged", "--address=10.8.0.77")

    assert (row["id"], row["networks"], row["ips"]) == (f"{label}-{name}", [name], ["10.7.0.1"])
    for words in (
        ["list", node],
        ["show", node],
        ["find", label],
        ["history", node],
        ["usage", node],
    ):
        shown = blue.ok(*words)
        assert f"{name}-b" in shown and "10.8.0.77" in shown, words
    assert f"{label} {label}-2, 10.8.0.77, active" in blue.ok("network", "show", f"{name}-b")
    first = blue.ok("history", "--network", name, "-f", "value").splitlines()[0]
    assert "network_created" in first and f"Network {name}." in first


def test_an_address_is_asked_of_neutron(site, name):
    lab = site.lab("system-admin")
    override = {"OS_NETWORK_ENDPOINT_OVERRIDE": site.neutron.url}
    cli = Cli(site.service.url, **users.login("system-admin"), **override)
    lab.subnet(lab.network(name=name), "10.9.0.0/24")
    node = site.node("neutron", target="none")

    cli.ok("attach", node, "--network", name, "--address", "10.9.0.44")

    assert ips(lab.neutron_port(vifs(site, node)[0]["id"])) == ["10.9.0.44"]


def test_one_file_sets_up_two_tenants(site, root, name):
    nodes = {project: site.node("switch", target="none") for project in ("blue", "red")}
    file = {
        "networks": [{"name": name, "project": each, "cidr": "10.0.0.0/24"} for each in nodes],
        "groups": [
            {"nodes": node, "set_lessee": project, "target": "tenant", "vifs": [{"network": name}]}
            for project, node in nodes.items()
        ],
    }

    steps = [row["step"] for row in apply(root, "--dry-run", "--exit-code", status=6, **file)]
    assert steps[:2] == [f"create network {name} of {each}" for each in nodes]
    assert [each.split()[0] for each in steps[2:]] == ["lease", "attach", "move"] * 2
    assert stored(site, name) == {}

    assert [row["result"] for row in apply(root, **file)] == ["changed"] * 4
    for project, node in nodes.items():
        port = site.nics(node)[0]["local_link_connection"]["port_id"]
        assert site.switch.vlans(port)[0] == stored(site, name)[project]["vlan"]
    assert [row["result"] for row in apply(root, **file)] == ["unchanged"] * 4

    before = vifs(site, nodes["red"])[0]
    file["networks"] = [{"name": name, "project": "red", "dns": "10.0.0.53"}]
    assert [row["result"] for row in apply(root, **file)] == ["changed", "unchanged", "unchanged"]
    assert [each["dns"] for each in stored(site, name).values()] == [[], ["10.0.0.53"]]
    assert vifs(site, nodes["red"])[0]["generation"] == before["generation"]


def test_a_tenant_gets_its_own_network_beside_a_shared_one(site, blue, name):
    site.lab("red-manager").api.post("/v1/networks", {"name": name, "shared_with": ["blue"]}).ok()
    node = site.node("standalone", lessee="blue")
    networks = [{"name": name, "cidr": "10.0.0.0/24"}]

    for wanted in (["10.0.0.9"], []):
        group = {"nodes": node, "vifs": [{"network": name, "addresses": wanted}]}
        apply(blue, networks=networks, groups=[group])
        [vif] = vifs(site, node)
        assert (vif["network"]["id"], ips(vif)) == (stored(site, name)["blue"]["uuid"], wanted)
    assert stored(site, name)["red"]["cidr"] is None


def test_a_file_shares_a_network_and_uses_it(site, root, name):
    apply(root, networks=[{"name": name, "project": "red"}])
    node = site.node("switch", lessee="blue")

    networks = [{"name": name, "project": "red", "shared_with": "blue"}]
    apply(root, networks=networks, groups=[{"nodes": node, "vifs": [{"network": name}]}])

    assert [each["network"]["name"] for each in vifs(site, node)] == [name]


def test_a_vif_stays_up_when_its_vlan_becomes_a_network(site, root, name):
    node = site.node("switch")
    apply(root, groups=[{"nodes": node, "vifs": [{"vlan": 188}]}])
    [before] = vifs(site, node)
    file = {
        "networks": [{"name": name, "vlan": 188}],
        "groups": [{"nodes": node, "vifs": [{"network": name}]}],
    }

    assert not any(row["interrupts"] for row in apply(root, "--dry-run", **file))
    apply(root, **file)

    [vif] = vifs(site, node)
    assert (vif["id"], vif["generation"]) == (before["id"], before["generation"])
    assert vif["vif"]["network"] == name


def test_apply_waits_until_a_new_mtu_is_on_the_switch(site, root, name, monkeypatch):
    node = site.node("switch")
    groups = [{"nodes": node, "vifs": [{"network": name}]}]
    apply(root, networks=[{"name": name}], groups=groups)

    monkeypatch.setattr(site.switch, "seconds", 2)
    apply(root, networks=[{"name": name, "mtu": 9000}], groups=groups)

    assert site.switch.mtus[site.nics(node)[0]["local_link_connection"]["port_id"]] == 9000


def test_a_second_run_only_reads(site, root, name):
    nodes = [site.node("standalone") for _ in range(3)]
    group = {"nodes": nodes, "vifs": [{"network": name}]}
    file = yaml.dump({"networks": [{"name": name}], "groups": [group]})
    root.ok("apply", "-", input=file)

    log = root("--debug", "-vv", "apply", "-", input=file).stderr

    assert re.findall(r'"(\w+) /v1/([\w/]+)', log) == [
        ("GET", "networks"),
        ("GET", "fleet"),
        ("POST", "fleet/dry_run"),
    ]


def test_a_refused_file_leaves_the_networks_as_they_were(site, blue, name):
    apply(blue, networks=[{"name": name, "mtu": 1400}])
    node = site.node("switch", lessee="blue")
    networks = [{"name": name, "mtu": 1300}, {"name": f"{name}-b"}]
    # The node has one NIC.
    group = {"nodes": node, "vifs": [{"network": name}, {"network": f"{name}-b"}]}

    said = apply(blue, status=1, networks=networks, groups=[group])

    assert said.startswith("-:9: Node ") and "Nothing was changed" in said
    assert (stored(site, name)["blue"]["mtu"], stored(site, f"{name}-b")) == (1400, {})
    assert vifs(site, node) == []


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"cidr": "10.0.0.0/24", "gateway": "10.1.0.1"}, "-:4: The gateway 10.1.0.1 is outside"),
        ({"cdir": "10.0.0.0/24"}, "-:3: 'cdir' is not known. Did you mean 'cidr'?"),
        ({"routes": ["10.0.0.0/8"]}, "-:3: routes: each must have a destination"),
        ({"cidr": "10.0.0.0/30", "gateway": "10.0.0.1"}, "-:3: cidr: 2 VIFs need an address"),
    ],
)
def test_a_dry_run_names_the_line_of_a_wrong_network(site, root, name, keys, problem):
    group = {"nodes": [site.node("standalone") for _ in "ab"], "vifs": [{"network": name}]}

    said = apply(root, "--dry-run", status=1, networks=[{"name": name, **keys}], groups=[group])

    assert problem in said


def test_what_a_network_cannot_change_is_found_first(site, blue, name):
    group = {"nodes": site.node("standalone", lessee="blue"), "vifs": [{"network": name}]}
    apply(blue, networks=[{"name": name, "cidr": "10.0.0.0/24"}], groups=[group])

    changed = {"name": name, "cidr": "10.1.0.0/24", "physical_network": "other"}
    said = apply(blue, "--dry-run", status=1, networks=[changed])

    assert "-:3: cidr: it cannot change" in said and "-:4: physical_network: " in said


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_an_export_brings_its_networks_back(start_service, form):
    old, new = (start_service() for _ in "ab")
    route = {"destination": "10.1.0.0/16", "nexthop": "10.0.0.1"}
    for values in ({"vlan": 300}, {"project": "007", "cidr": "10.0.0.0/24", "routes": [route]}):
        old.api.post("/v1/networks", {"name": "private", **values}).ok()
    exported, cli = Cli(old.url).ok("export", "-f", form), Cli(new.url)

    assert "Created: 2 networks." in cli.ok("import", "-", input=exported)
    assert cli.ok("export", "-f", form) == exported
    assert "Nothing to change" in cli.ok("import", "-", input=exported)

    new.api.patch("/v1/networks/private?project=007", {"routes": []}).ok()
    assert "differs in its routes" in cli("import", "-", input=exported).stderr
    assert "Updated: 1 network." in cli.ok("import", "-", "--overwrite", input=exported)
    assert cli.ok("export", "-f", form) == exported
