"""Order, paging and filters, which must not depend on the database."""

import pytest

from tests.api.common import every_page
from tests.support.http import query
from tests.support.lab import Lab, fresh_name

pytestmark = pytest.mark.every_database

WORDS = [None, "b", "B", "a ", None, "a", "é", "🛠", "b", "", "Z_%", None]


@pytest.fixture(scope="module")
def fleet(service):
    lab, tag = Lab(service.api), fresh_name()
    nodes = [
        lab.node(
            resource_class=tag,
            owner=word,
            description=word,
            name=f"{tag}-{9 - number % 10}{number}" if number % 3 else None,
            maintenance=number % 2 == 0,
        )
        for number, word in enumerate(WORDS)
    ]
    return tag, nodes


@pytest.mark.parametrize("direction", ["asc", "desc"])
@pytest.mark.parametrize("key", ["owner", "description", "name", "maintenance", "created_at"])
def test_pages_give_every_node_once_and_in_order(api, fleet, key, direction):
    tag, nodes = fleet
    path = query("/v1/nodes", resource_class=tag, sort_key=key, sort_dir=direction, limit=2)

    listed = every_page(api, f"{path}&fields=uuid,{key}", "nodes")

    order = [(node[key] is not None, node[key], nodes.index(node["uuid"])) for node in listed]
    assert len(order) == len(set(order)) == len(nodes)
    assert order == sorted(order, reverse=direction == "desc")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"owner": "a"}, ["a"]),
        ({"owner": "b"}, ["b", "b"]),
        ({"owner": "e"}, []),
        ({"project": "🛠"}, ["🛠"]),
        ({"description_contains": "B"}, ["b", "B", "b"]),
        ({"description_contains": "É"}, ["é"]),
        ({"description_contains": "%"}, ["Z_%"]),
        ({"description_contains": "a "}, ["a "]),
        ({"description_contains": ".*["}, []),
    ],
)
def test_filters_take_text_as_text(api, fleet, filters, expected):
    path = query("/v1/nodes", resource_class=fleet[0], fields="owner", limit=1, **filters)

    assert [node["owner"] for node in every_page(api, path, "nodes")] == expected


def test_nics_are_filtered_by_their_nodes(api, lab):
    tag = fresh_name()
    node = lab.node(shard=tag, conductor_group=tag)
    group = lab.group(node)
    ports = [lab.port(node, portgroup_uuid=group) for _ in range(3)]
    lab.port(lab.node())

    for path in (
        f"/v1/ports?shard={tag}&",
        f"/v1/ports/detail?conductor_groups=x,{tag.upper()}&",
        f"/v1/nodes/{node}/ports/detail?",
        f"/v1/portgroups/{group}/ports?",
    ):
        assert [port["uuid"] for port in every_page(api, f"{path}limit=2", "ports")] == ports
    groups = api.get(f"/v1/portgroups?shard={tag}").ok()["portgroups"]
    assert [each["uuid"] for each in groups] == [group]


@pytest.mark.parametrize("key", ["lease_holder", "generation", "labels", "extra", "__class__"])
def test_only_shown_plain_fields_sort(api, key):
    assert api.get(f"/v1/nodes?sort_key={key}").status == 400
