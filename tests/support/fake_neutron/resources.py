"""Networks, segments, subnets and security groups."""

import collections
import ipaddress
import itertools
import time
import uuid

from tests.support.fake_neutron.tables import RefusalError, Table, bad_request

SERVICE_NETWORK_IDS = {
    "service": "00000000-0000-4000-8000-00000000c1ea",
    "provisioning": "00000000-0000-4000-8000-000000000001",
    "cleaning": "00000000-0000-4000-8000-000000000002",
    "rescuing": "00000000-0000-4000-8000-000000000003",
    "inspection": "00000000-0000-4000-8000-000000000004",
    "servicing": "00000000-0000-4000-8000-000000000005",
}
PROVIDER = ("network_type", "physical_network", "segmentation_id")
OVERLAYS = ("vxlan", "geneve")
FIRST_DYNAMIC_VLAN = 3000


def _now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def new_row(fields):
    now = _now()
    return {
        "id": str(uuid.uuid4()),
        "name": "",
        "description": "",
        "project_id": "mock",
        "tenant_id": "mock",
        "tags": [],
        "revision_number": 1,
        "created_at": now,
        "updated_at": now,
        **fields,
    }


def revised(row, changes):
    return {
        **row,
        **changes,
        "revision_number": row["revision_number"] + 1,
        "updated_at": _now(),
    }


class Resource(Table):
    """A table with the verbs of the API."""

    indexed = ("name",)

    def __init__(self, kind, store):
        super().__init__(kind, self.indexed)
        self.store = store

    def view(self, row):
        return row

    def check_filters(self, filters):
        """Refuse filters that the resource does not have."""

    def create(self, given):
        return self.save(new_row(given))

    def changes(self, row, given):
        """Validate an update, and keep what differs from the row."""
        return {key: value for key, value in given.items() if value != row.get(key)}

    def update(self, row, changes):
        return self.save(revised(row, changes)) if changes else row

    def delete(self, row):
        self.remove(row["id"])


class Networks(Resource):
    def create(self, given):
        given = dict(given)
        single = {f"provider:{key}": given.pop(f"provider:{key}", None) for key in PROVIDER}
        segments = given.pop("segments", None) or [single]
        row = super().create(
            {
                "status": "ACTIVE",
                "admin_state_up": True,
                "mtu": 1500,
                "shared": False,
                "router:external": False,
                **given,
            }
        )
        for segment in segments:
            values = {key: segment.get(f"provider:{key}") for key in PROVIDER}
            self.store.segments.create({**values, "network_id": row["id"]})
        return row

    def view(self, row):
        segments = [
            {f"provider:{key}": segment[key] for key in PROVIDER}
            for segment in self.store.segments.of_network(row["id"])
            if segment["id"] not in self.store.segments.users
        ]
        provider = segments[0] if len(segments) == 1 else {"segments": segments}
        subnets = self.store.subnets.of_network(row["id"])
        return {
            **row,
            **({} if self.store.config["hide_provider"] else provider),
            "subnets": [subnet["id"] for subnet in subnets],
            "l2_adjacency": not any(s["segment_id"] for s in subnets),
        }

    def delete(self, row):
        if self.store.ports.having("network_id", row["id"]):
            raise RefusalError(409, "NetworkInUse")
        for children in (self.store.subnets, self.store.segments):
            for child in children.of_network(row["id"]):
                children.delete(child)
        super().delete(row)


class NetworkPart(Resource):
    indexed = ("network_id",)

    def __init__(self, kind, store):
        super().__init__(kind, store)
        self._ranks = {}

    def of_network(self, network_id):
        """In the order of their creation."""
        rows = self.having("network_id", network_id)
        return sorted(rows, key=lambda row: self._ranks[row["id"]])

    def create(self, given):
        self.store.networks.find(given.get("network_id"))
        row = super().create(given)
        self._ranks[row["id"]] = len(self._ranks)
        return row


class Segments(NetworkPart):
    def __init__(self, kind, store):
        super().__init__(kind, store)
        # The ports that are bound to each dynamic segment.
        self.users = {}
        self._vlans = itertools.count(FIRST_DYNAMIC_VLAN)

    def bind(self, port):
        """An overlay gets a VLAN on the port's physical network, if it has none there."""
        segments = self.of_network(port["network_id"])
        physnet = port["binding:profile"].get("physical_network")
        if not physnet or not any(each["network_type"] in OVERLAYS for each in segments):
            return
        segment = next((each for each in segments if each["physical_network"] == physnet), None)
        if segment is None:
            values = dict(zip(PROVIDER, ("vlan", physnet, next(self._vlans)), strict=True))
            segment = self.create({**values, "network_id": port["network_id"]})
            self.users[segment["id"]] = set()
        self.users.get(segment["id"], set()).add(port["id"])

    def unbind(self, port):
        for ident, users in list(self.users.items()):
            users.discard(port["id"])
            if not users:
                del self.users[ident]
                self.remove(ident)

    def create(self, given):
        kind = given.get("network_type") or "local"
        return super().create({**dict.fromkeys(PROVIDER), **given, "network_type": kind})


class Subnets(NetworkPart):
    def __init__(self, kind, store):
        super().__init__(kind, store)
        self._next_host = collections.defaultdict(lambda: itertools.count(2))

    def create(self, given):
        defaults = {
            "segment_id": None,
            "ip_version": 4,
            "enable_dhcp": True,
            "ipv6_address_mode": None,
            "ipv6_ra_mode": None,
            "cidr": "10.0.0.0/8",
        }
        return super().create({**defaults, **given})

    def view(self, row):
        if self.store.config["hide_provider"]:
            return {key: value for key, value in row.items() if key != "segment_id"}
        return row

    def allocate(self, subnet, address=None):
        if address is None:
            block = ipaddress.ip_network(subnet["cidr"])
            host = next(self._next_host[subnet["id"]])
            address = str(block[host % block.num_addresses])
        return {"subnet_id": subnet["id"], "ip_address": address}

    def grant(self, network_id, wish):
        """Answer one item of a port's ``fixed_ips``."""
        address = wish.get("ip_address")
        if "subnet_id" in wish:
            return self.allocate(self.find(wish["subnet_id"]), address)
        for subnet in self.of_network(network_id):
            block = ipaddress.ip_network(subnet["cidr"])
            if ipaddress.ip_address(address) in block:
                return self.allocate(subnet, address)
        raise bad_request(f"{address} is in no subnet of the network.")
