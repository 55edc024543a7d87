"""The read-only page, in a real browser."""

import pytest

from tests.api.fake_keystone import FakeKeystone
from tests.support.browser import chromium
from tests.support.http import Client, eventually
from tests.support.lab import Lab, fresh_mac, fresh_name, link

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=\"document.title='hacked'\"><b>&amp;</b>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def text(browser, element):
    return browser.execute_script(f"return document.getElementById('{element}').textContent")


def shows(browser, element, *words):
    def check():
        shown = text(browser, element)
        assert all(word in shown for word in words), shown
        return True

    eventually(check)


def test_a_node_is_found_drawn_and_kept_up_to_date(browser, lab, neutron):
    name, mac, vif = fresh_name(), fresh_mac(), lab.vif()
    node = lab.node(name=name, description=MARKUP)
    bond = lab.group(node, mode=MARKUP, members=1)
    cable = link(switch_info=MARKUP, port_id=MARKUP)
    lab.port(node, address=mac, portgroup_uuid=bond, local_link_connection=cable)
    lab.set_target(node, "tenant")

    browser.get(f"{lab.api.url}/ui")
    browser.find_element("id", "find").send_keys(mac.upper().replace(":", "-"))
    eventually(lambda: len(browser.find_elements("css selector", "#nodes a")) == 1)
    shows(browser, "nodes", name)
    browser.execute_script("document.querySelector('#nodes a').click()")
    shows(browser, "node", mac, MARKUP)
    lab.attach(node, vif).ok()
    shows(browser, "node", vif, "tenant: active")
    # The VIF, the bond, two NICs and two switch ports.
    assert len(browser.find_elements("css selector", "svg g.active")) == 6

    neutron.api.put(f"/v2.0/ports/{vif}", {"port": {"binding:host_id": ""}}).ok()
    shows(browser, "attention", name, "no host")
    lab.api.delete(f"/v1/nodes/{node}").ok()
    shows(browser, "status", "could not be found")
    assert text(browser, "node") == ""

    assert browser.title == "ironic-vif"
    loaded = browser.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"
    )
    assert loaded
    assert all(url.startswith(f"{lab.api.url}/") for url in loaded)


def test_markup_stays_text_in_reasons_history_and_the_url(browser, lab):
    node = lab.node()
    lab.port(node, local_link_connection=link(port_id=f"fail{MARKUP}"))
    lab.set_target(node, "cleaning", wait=False)

    browser.get(f"{lab.api.url}/ui/#node={node}&state={MARKUP.replace('&', '%26')}")

    shows(browser, "node", f"port fail{MARKUP}", "History")
    assert browser.find_elements("css selector", "main img, main b") == []
    assert browser.title == "ironic-vif"


def test_it_shows_only_what_the_token_may_see(browser, start_service):
    with FakeKeystone() as keystone:
        url = start_service(keystone.config(), neutron=False).url
        admin = Lab(Client(url, headers={"X-Auth-Token": keystone.token("system", "admin")}))
        for owner in ("mine", "theirs"):
            admin.node(name=f"{owner}-node", owner=owner, network_interface="noop")

        browser.get(f"{url}/ui")
        shows(browser, "status", "token")
        assert text(browser, "nodes") == ""
        browser.find_element("id", "token").send_keys(keystone.token("mine", "reader") + "\n")
        shows(browser, "nodes", "mine-node")
        browser.find_element("id", "audit").click()
        shows(browser, "attention", "last audit: 0")

        assert "theirs" not in browser.page_source
        assert "1 ready" in text(browser, "counts")
