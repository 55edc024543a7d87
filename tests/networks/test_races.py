"""Rivals through two conductors, on the databases where transactions really overlap."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import allocations, users
from tests.support.lab import Lab, fresh_name
from tests.support.networks import addresses, create, path
from tests.support.processes import merge_config
from tests.support.service import deployed

CLIENTS, QUOTA = 16, 5
# CI has time only for the few.
SIZES = [pytest.param(16, marks=pytest.mark.servers), pytest.param(200, marks=pytest.mark.longest)]
CONFIG = {"standalone": {"wait_for_events": False}, "conductor": {"networks_per_project": QUOTA}}

pytestmark = pytest.mark.parametrize("size", SIZES)


@pytest.fixture(
    scope="module", params=["mariadb", pytest.param("postgresql", marks=pytest.mark.longest)]
)
def service(request, tmp_path_factory):
    roles = users.of_projects(tmp_path_factory.mktemp("users"), ["blue", "red"])
    options = {"mode": "split", "database": request.param, "conductors": 2}
    with deployed(merge_config(roles, CONFIG), neutron=False, **options) as running:
        yield running


@pytest.fixture
def root(service):
    yield Lab(users.client(service.url, "system-admin"))
    assert allocations.flaws_of(service) == []


def race(calls):
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(lambda call: call(), calls))


def new_nodes(root, count, **fields):
    def new_node():
        root.port(node := root.node(network_interface="standalone", **fields))
        return node

    return race([new_node] * count)


def attaching(lab, node, network):
    return functools.partial(lab.attach, node, fresh_name("vif"), network=network["uuid"])


def test_no_vlan_or_address_is_given_twice(root, size):
    network, nodes = create(root, cidr="10.0.0.0/24").ok(), new_nodes(root, size)
    pairs = [(functools.partial(create, root), attaching(root, node, network)) for node in nodes]

    answers = [reply.ok() for reply in race(call for pair in pairs for call in pair)]

    assert len({each["vlan"] for each in (network, *answers[::2])}) == size + 1
    given = [a for each in root.api.get(path(network)).ok()["members"] for a in addresses(each)]
    assert sorted(given) == sorted(f"10.0.0.{host + 1}" for host in range(size))


def test_rivals_cannot_pass_the_quota(service, root, size):
    blue = Lab(users.client(service.url, "blue-member"))

    replies = race([functools.partial(create, blue)] * size)

    made = blue.api.get("/v1/networks").ok()["networks"]
    for each in made:
        blue.api.delete(path(each)).ok()
    refusals = [each.error["code"] for each in replies if each.status != 201]
    assert (len(made), refusals) == (QUOTA, ["quota_exceeded"] * (size - QUOTA))


@pytest.mark.parametrize("rival", ["DELETE", "PATCH"])
def test_an_attach_and_the_end_of_its_right_never_both_succeed(service, root, size, rival):
    red = Lab(users.client(service.url, "red-manager"))
    nodes, calls = new_nodes(root, size // 4, lessee="red"), []
    body = {"shared_with": []} if rival == "PATCH" else None
    for node in nodes:
        network = create(root, project="green", shared_with=["red"], cidr="10.0.0.0/24").ok()
        end = functools.partial(root.api.request, rival, path(network), body)
        calls += [attaching(red, node, network), end]

    replies = race(calls)

    for node, attach, end in zip(nodes, replies[::2], replies[1::2], strict=True):
        refusals = [reply.status >= 300 and reply.error["code"] for reply in (attach, end)]
        outcome = (*refusals, len(root.vifs(node)))
        assert outcome in [(False, "network_in_use", 1), ("network_unknown", False, 0)]
