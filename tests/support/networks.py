"""Short ways to make the service's own networks, and to put nodes on them."""

from tests.support.lab import fresh_name


def create(lab, **fields):
    return lab.api.post("/v1/networks", {"name": fresh_name("net"), **fields})


def path(network):
    return f"/v1/networks/{network['uuid']}"


def join(lab, node, network, **fields):
    """Attach a new VIF by the network's name, and return the VIF's view."""
    lab.attach(node, vif := fresh_name("vif"), network=network["name"], **fields).ok()
    return lab.api.get(f"/v1/nodes/{node}/vifs/{vif}").ok()


def addresses(vif):
    return [each["ip_address"] for each in vif["fixed_ips"]]
