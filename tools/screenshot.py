"""Draw the manual's picture of the page again: python -m tools.screenshot"""

from tests.support.browser import chromium
from tests.support.cli import Cli
from tests.support.http import eventually
from tests.support.processes import PROJECT_ROOT
from tools.benchmark import site

NODES = 8
REFUSED = 3
SHOWN = 7


def sheet():
    yield "node,mac,physnet,switch_id,switch_info,port_id,bond,bond_mode,pxe"
    for node in range(1, NODES + 1):
        for nic, switch in enumerate("aab"):
            bond = "bond0,802.3ad,no" if nic else ",,yes"
            cable = f"52:00:00:00:00:0{switch},leaf-{switch},Ethernet{nic + 1}/{node}"
            yield f"rack1-0{node},52:54:00:0{node}:00:0{nic},physnet1,{cable},{bond}"


def main():
    with site.running() as service, chromium() as browser:
        lab = service.lab
        service.neutron.configure(notify=service.url, refused_ports=[f"Ethernet2/{REFUSED}"])
        Cli(service.url).ok("import", "--network-interface=neutron", "-", input="\n".join(sheet()))
        for number in range(1, NODES + 1):
            node = f"rack1-0{number}"
            lab.attach(node, lab.vif()).ok()
            lab.set_target(node, "provisioning" if number == NODES else "tenant", wait=False)
            lab.node_network(node, wait="ready")
        lab.attach(f"rack1-0{SHOWN}", lab.vif()).ok()
        browser.set_window_size(1400, 800)
        browser.get(f"{service.url}/ui#node=rack1-0{SHOWN}")
        eventually(lambda: browser.find_elements("css selector", "svg"))
        browser.save_screenshot(PROJECT_ROOT / "doc" / "source" / "images" / "page.png")


if __name__ == "__main__":
    main()
