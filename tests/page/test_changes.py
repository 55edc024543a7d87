"""The page follows a node as it changes, and users' text stays text in it."""

import shlex

import pytest

from tests.support.cli import Cli
from tests.support.http import eventually
from tests.support.lab import fresh_mac, fresh_name, link

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=\"document.title='hacked'\"><b>&amp;</b>"


def test_a_node_is_kept_up_to_date_and_its_remedy_works(page, lab, neutron):
    name, vif = fresh_name(), lab.vif()
    node = lab.live_node("eth0", name=name)
    page.open(lab.api.url, node=name)
    page.sees(".vacant", "No VIF")

    neutron.configure(gateway=False)
    lab.attach(node, vif, {"Prefer": "respond-async"}).ok()
    page.sees(".vif.busy .why", f"Waiting for “Port active”. Neutron port {vif} is DOWN")
    neutron.configure(gateway=True)
    neutron.force(vif, status="ACTIVE")
    page.sees(".vif.good", "active")

    neutron.api.put(f"/v2.0/ports/{vif}", {"port": {"binding:host_id": ""}}).ok()
    page.sees(".problem .what", "no host")
    page.click(".problem button", "Copy")
    program, *words = shlex.split(page.run("return getSelection().toString()"))
    assert program == "ironic-vif"
    Cli(lab.api.url).ok(*words)
    page.sees(".vif.good", "active")
    # The button that had the focus has gone with the problem.
    page.is_focused_on("h1", name)

    lab.api.delete(f"/v1/nodes/{node}").ok()
    page.sees("main .empty", "could not be found")
    assert page.all(".wiring") == []


def test_older_history_can_be_reached(page, lab):
    node = lab.live_node()
    for target in ("none", "tenant") * 6:
        lab.set_target(node, target)
    entries = len(lab.history(node=node))
    page.open(lab.api.url, node=node)
    newest = len(page.all(".history tbody tr"))

    page.click(".pager a", "Next")

    page.is_focused_on("#history")
    assert newest + len(page.all(".history tbody tr")) == entries > newest


def test_a_detach_past_its_limit_needs_attention(page, start_service):
    service = start_service({"conductor": {"unbind_wait": 0.5}}, neutron=False)
    lab, node = service.lab, service.lab.node(name="n1", network_interface="standalone")
    lab.port(node)
    lab.attach(node, "blue").ok()
    lab.set_target(node, "tenant", wait=False)
    eventually(lambda: lab.vif_state("blue") == "binding")
    page.open(service.url, view="attention")
    page.sees(".empty", "No node has failed")

    lab.detach(node, "blue", {"Prefer": "respond-async"}).ok()

    page.sees(".problem", "n1 Stuck Since")
    page.has(".problem", "VIF blue is still detaching", "Check the switch")
    page.sees("#troubled", "1")


def test_an_empty_service_says_how_to_begin(any_page, start_service, tmp_path, faults_of_access):
    page = any_page
    service = start_service({"standalone": {"wait_for_events": False}}, neutron=False)
    page.open(service.url)
    page.sees("h2", "There are no nodes yet")
    assert faults_of_access(page) == []

    (tmp_path / "cabling.csv").write_text(page.all("pre")[0].text)
    for line in page.texts(".command code"):
        Cli(service.url).ok(*shlex.split(line)[1:], cwd=tmp_path)

    page.sees("tbody tr", "n1 tenant ready")
    page.sees("#counts", "1 active")


def test_long_names_and_descriptions_hide_nothing(any_page, lab):
    page, switch = any_page, fresh_name("spine-with-a-very-long-name.row-c.example")
    ports = [f"HundredGigabitEthernet1/0/0/4{number}" for number in (1, 2)]
    node = lab.node(name=fresh_name("n" * 60), description="A long story. " * 250)
    for port in ports:
        lab.port(node, local_link_connection=link(switch_info=switch, port_id=port))

    for place, selector in (
        ({"node": node}, ".switch-port .mono"),
        ({"switch": switch}, "td.port"),
    ):
        page.open(lab.api.url, **place)
        for port in ports:
            page.sees(selector, port)
        assert page.fits_the_width()


def test_markup_stays_text_everywhere(page, lab):
    mac, port = fresh_mac(), f"fail{MARKUP}"
    node = lab.node(description=MARKUP, lessee=MARKUP, extra={"rack": MARKUP})
    bond = lab.group(node, mode=MARKUP)
    cable = link(switch_info=MARKUP, port_id=port)
    lab.port(node, address=mac, portgroup_uuid=bond, local_link_connection=cable)
    lab.attach(node, lab.vif(network_id=lab.network(name=MARKUP))).ok()
    lab.set_target(node, "tenant", wait=False)
    assert lab.node_network(node, wait="ready")["state"] == "failed"
    views = [
        ({"node": node}, [".what", ".vif-name", ".bond-name", ".switch-port", "td.detail", "dd"]),
        ({"rack": MARKUP}, ["#nodes", "td.rack", "td.networks", "td.reason"]),
        ({"find": MARKUP}, ["h1", "mark"]),
        ({"switch": MARKUP}, ["h1", "td.port", ".module"]),
        ({"view": "switches"}, [".switches a"]),
        ({"view": "attention"}, [".what"]),
        ({"node": MARKUP.replace("/", "")}, []),
    ]

    for place, selectors in views:
        page.open(lab.api.url, **place)
        for selector in selectors:
            page.has(selector, MARKUP)
        assert page.all("img, b") == []
        assert page.driver.title.endswith("ironic-vif")
