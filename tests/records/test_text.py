"""Text stays text, and a small file costs little."""

import json

import pytest

from ironic_vif.db import schema
from tests.records import stored
from tests.support.cli import Cli
from tests.support.lab import fresh_name
from tests.support.switch_nodes import attach, node_on

ZONED = {
    "addresses": ["fd00::5%rider/64"],
    "gateway": "fe80::1%x\n  rider",
    "dns": ["192.0.2.53", "fd00::53%rider"],
}


def test_a_switch_node_refuses_a_zone_and_drops_one_that_was_stored(switched):
    lab = switched.lab
    node = node_on(lab, switched.switch, switched.switch.add_port())
    for key, value in ZONED.items():
        reply = lab.attach(node, "web", vlan=100, **{key: value})
        assert (reply.status, f"{key} must not have a zone" in reply.text) == (400, True)
    vif = attach(lab, node, 100)
    as_released = {"id": vif, "vlan": 100, **ZONED}
    stored.execute(switched, schema.attachments.update().values(vif=as_released))

    for form in ("", "?format=netplan"):
        text = lab.api.get(f"/v1/nodes/{node}/network/config{form}").text
        assert ('"fe80::1"' in text, "rider" in text) == (True, False)
    assert lab.detach(node, vif).status == 204


ALIASES = f"x: &a {'a' * 10_000}\nnodes: [{'*a,' * 3000}]"


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        ("import", ALIASES, "aliases (*) stand for more than 50 times"),
        ("apply", ALIASES, "aliases (*) stand for more than 50 times"),
        # At a cost that grew with the square of their size, these would never end.
        ("import", '{"nodes": "' + '\\"' * 1_000_000, "Unterminated string"),
        ("import", "nodes:\n" + "-" * 2_000_000, "not valid YAML"),
        ("import", "node,mac,port_id\n" + f"n,x,a{'.' * 100_000}/\n" * 20, "not a MAC"),
        ("import", "node,mac,rack\n" + ("n,x,\"'" + "\n'" * 50_000 + '"\n') * 20, "not a MAC"),
    ],
    ids=["aliases", "apply", "string", "dashes", "dots", "blanks"],
)
def test_a_file_that_would_cost_far_more_than_its_size(cli, command, content, cause):
    done = cli(command, "-", input=content)

    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr[:500]


def test_every_node_may_share_one_set_of_defaults(cli):
    name, shared = fresh_name(), {f"key{n}": "a value of some length" for n in range(20)}
    nodes = "".join(f"- {{name: {name}-{n}, <<: *shared}}\n" for n in range(600))
    content = f"x-shared: &shared {json.dumps({'extra': shared})}\nnodes:\n{nodes}"

    assert "Created: 600 nodes" in cli.ok("import", "--dry-run", "-", input=content)


@pytest.mark.parametrize(("form", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_sheet_has_no_control_character_and_gives_the_same_values(start_service, form, separator):
    service = start_service(neutron=False)
    cli, text = Cli(service.url), "\x1b[2J\x9b\x7f\u202e ü\t\n;=1+1"
    values = {"description": text, "extra": {text: text}}
    node = service.lab.node(network_interface="noop", **values)

    exported = cli.ok("export", "-f", form)
    service.api.delete(f"/v1/nodes/{node}").ok()
    cli.ok("import", "-", input=exported)

    header, row, _ = exported.split("\n")
    assert ((header + row).replace(separator, "").isprintable(), ";=" in row) == (True, False)
    assert (
        service.api.get(f"/v1/nodes/{node}?fields=description,extra").ok().items() >= values.items()
    )
