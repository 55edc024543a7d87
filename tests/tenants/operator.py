"""The operator builds the fleet, keeps it in use, and changes nodes under the projects' feet."""

from tests.api.common import replace
from tests.support.lab import fresh_name
from tests.support.networks import create
from tests.tenants.checker import TENANT_VLANS
from tests.tenants.requests import CIDR, COMMON_IDS, COMMON_NETWORKS, INTERFACES, TARGETS
from tests.tenants.site import KINDS, PROJECTS
from tests.tenants.world import switch_port

# The owner and the lessee of a node of each kind.
HOLDERS = (("blue", None), ("red", None), (None, None), (None, "blue"), ("blue", "red"))
NEUTRON_PORTS = 8


class Operator:
    def __init__(self, chance, site):
        self._chance, self._site = chance, site
        self._lab = site.lab("system-admin")
        # The node in each place of the fleet.
        self._nodes = {}

    def build(self):
        lab = self._lab
        lab.api.post("/v1/chassis", {}).ok()
        # A storage array, and a free port.
        self._site.cable(vlan=TENANT_VLANS[0]), self._site.cable()
        for project in PROJECTS:
            network = lab.network(name=project, project_id=project)
            for _ in range(NEUTRON_PORTS):
                lab.vif(network_id=network, project_id=project)
        for kind in KINDS:
            for holders in HOLDERS:
                self._enrol(kind, *holders)
        for project in (None, *PROJECTS):
            create(lab, name=COMMON_NETWORKS[0], project=project, cidr=CIDR).ok()
            create(lab, project=project, cidr=CIDR, shared_with=[PROJECTS[project == "blue"]]).ok()

    def _enrol(self, kind, owner, lessee):
        node = self._site.node(kind, nics=2, owner=owner, lessee=lessee, name=fresh_name("node"))
        self._nodes[kind, owner, lessee] = node
        self._lab.group(node)
        if kind != "neutron":
            self._lab.attach(node, fresh_name("vif"), vlan=self._vlan()).ok()

    def _vlan(self):
        return self._chance.choice(TENANT_VLANS[1:])

    def tend(self, state):
        """One piece of work. It may well be refused, as a mistake would be."""
        chance, lab = self._chance, self._lab
        place, node = chance.choice(list(self._nodes.items()))
        if node not in state.store["nodes"]:
            self._enrol(*place)
            return
        row = state.store["nodes"][node]
        if sum(bool(switch_port(port)) for port in state.rows("ports", node)) < 2:
            lab.port(node, local_link_connection=self._site.cable())
        elif row["network_interface"] != place[0] and not state.rows("attachments", node):
            lab.api.patch(f"/v1/nodes/{node}", [replace("/network_interface", place[0])])
        elif chance.random() < 0.2:
            lab.api.put(f"/v1/nodes/{node}/network", {"target": chance.choice(TARGETS)})
        elif row["network_interface"] != "neutron":
            vif = chance.choice([*COMMON_IDS, fresh_name("vif")])
            network = chance.choice(state.rows("networks"))
            ways = [{"vlan": self._vlan()}, {"vlan": network["vlan"]}]
            ways += [{"network": network[key]} for key in ("uuid", "name")]
            lab.attach(node, vif, **chance.choice(ways), tagged=chance.random() < 0.3)
        elif held := [each["vif_id"] for each in state.rows("attachments") if each["vif_id"]]:
            lab.attach(node, chance.choice(held))

    def new_lease(self, state):
        """A leased node that can be on a network, and a request that gives it to the other project.

        The request may leave the node's VIFs on it.
        """
        chance = self._chance
        node = self._nodes[chance.choice(["switch", "standalone"]), None, "blue"]
        lessee = chance.choice([each for each in PROJECTS if each not in state.holders(node)])
        requests = [
            ("PUT", f"/v1/nodes/{node}/network", {"lessee": lessee, "vifs": []}),
            ("PUT", f"/v1/nodes/{node}/network", {"lessee": lessee}),
            ("PATCH", f"/v1/nodes/{node}", [replace("/lessee", lessee)]),
        ]
        return node, chance.choice(requests)

    def rival(self, state):
        """A node that a project has, and a request to race with the projects' own for it."""
        chance = self._chance
        places = [place for place, node in self._nodes.items() if node in state.store["nodes"]]
        if chance.random() < 0.6:
            node = self._nodes[chance.choice([p for p in places if p[1:] == (None, "blue")])]
            others = [each for each in PROJECTS if each not in state.holders(node)]
            body = {"lessee": chance.choice(others), "vifs": []}
            return node, ("PUT", f"/v1/nodes/{node}/network", body)
        node = self._nodes[chance.choice([place for place in places if any(place[1:])])]
        patch = [replace("/network_interface", chance.choice(INTERFACES))]
        return node, ("PATCH", f"/v1/nodes/{node}", patch)
