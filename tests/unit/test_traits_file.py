import pytest

from ironic_vif.model.records import Port, Portgroup
from ironic_vif.model.traits import filters
from ironic_vif.network.traits import file

PORT = Port(address="52:54:00:00:00:01", vendor="clover", physical_network="san-1")
VIF = {"id": "v", "name": "blue", "tags": ["fast", 7]}


@pytest.mark.parametrize(
    ("text", "on_port", "on_group"),
    [
        ("port.is_port", True, False),
        ("port.vendor == 'clover'", True, False),
        ("port.vendor != 'clover'", False, True),
        ("port.category < 'z'", False, False),
        ("port.vendor >= 'c' && port.address =~ '52:54'", True, False),
        ("network.name == 'blue' && network.tags =~ 'fa'", True, True),
        ("network.tags != 'fast'", False, False),
        ("port.is_port || port.is_portgroup && port.vendor == 'x'", False, False),
        ("port.is_port || (port.is_portgroup && port.vendor == 'x')", True, False),
    ],
)
def test_filters(text, on_port, on_group):
    matches = filters.parse(text)
    assert (matches(PORT, VIF), matches(Portgroup(), VIF)) == (on_port, on_group)


def action(*lines):
    return "T:\n  actions:\n  - " + "\n    ".join(lines)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("- T", "line 1: the file must be a mapping"),
        ("T:\n  order: 1", "line 2: T needs actions"),
        ("T:\n  actions: []\nT:\n  actions: []", "line 3: the file needs a new name"),
        ("T:\n  actions: [\n", "line 3"),
        ("T:\n  actions: x", "line 2: actions must be a list"),
        (action("action: attach", "filter: port.is_port"), "line 3: action must be one of"),
        (action("action: attach_port", "filtre: x"), "line 4: .* not filtre"),
        (action("action: attach_port", "filter: port.vendr == 'a'"), "line 4: .* port.vendr"),
        (action("action: attach_port", "filter: network.tags < 'a'"), "line 4: network.tags"),
        (action("action: attach_port", "filter: port.is_port &&"), "line 4: the filter cannot"),
        (action("action: attach_port", "filter: port.is_port", "min_count: x"), "line 5: min_c"),
        (action("action: group_and_attach_ports", "filter: port.is_port"), "line 3: .* least 2"),
    ],
)
def test_a_fault_names_its_line(tmp_path, text, problem):
    (tmp_path / "traits").write_text(text)
    with pytest.raises(ValueError, match=problem):
        file.read(tmp_path / "traits")


def test_anchors_and_merges_are_followed(tmp_path):
    (tmp_path / "traits").write_text(
        action("&a {action: attach_port, filter: port.is_port, min_count: 1}")
        + "\n  - {<<: *a, min_count: '3'}"
    )
    assert [rule.min_count for rule in file.read(tmp_path / "traits")["T"].rules] == [1, 3]
