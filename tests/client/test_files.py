"""Files as people save them read the same as clean ones; what is ambiguous is named."""

import pathlib

import hypothesis
import pytest
from hypothesis import strategies as st

from ironic_vif.client.inventory import export, files

SAMPLES = pathlib.Path(__file__).with_name("samples")
SHEET = (SAMPLES / "cabling.csv").read_text()
HEADER, _, ROWS = SHEET.partition("\n")
SYNONYMS = "Host Name,MAC Address,Physnet,Switch MAC,Switch Name,Switch Port,Bond,PXE"


def nodes_in(content):
    inventory = files.read(content if isinstance(content, bytes) else content.encode())
    assert inventory.problems == []
    return inventory.nodes


def test_a_sheet_is_read():
    first, second = nodes_in(SHEET)

    assert [(port["address"], port["portgroup"]) for port in first["ports"]] == [
        ("52:54:00:ae:00:01", None),
        ("52:54:00:ae:00:02", 0),
        ("52:54:00:ae:00:03", 0),
    ]
    assert first["ports"][2]["local_link_connection"] == {
        "switch_id": "52:00:00:00:00:0b",
        "switch_info": "leaf-b",
        "port_id": "Eth 1/1/2",
    }
    assert second["portgroups"] == [{"local_name": "bond0"}]


@pytest.mark.parametrize(
    "content",
    [
        SHEET.replace(",", ";"),
        SHEET.replace(",", "\t"),
        SHEET.replace(",", " , "),
        SHEET.replace("\n", "\r"),
        SHEET.replace("\n", ",,\r\n"),
        "sep=;\n" + SHEET.replace(",", ";"),
        f"Rack 4, cabling\n\n{HEADER.upper()}\n\n{ROWS},,,\n",
        f"{SYNONYMS}\n{ROWS}",
        SHEET.replace("true", "TRUE").replace("false", "No"),
        SHEET.replace("525400AE0003", '="525400AE0003"'),
        SHEET.replace(",,true", ",n/a,true"),
    ],
)
def test_a_sheet_in_another_layout(content):
    assert nodes_in(content) == nodes_in(SHEET)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_another_encoding(sample, encoding):
    text = sample.read_text()

    assert nodes_in(text.replace("\n", "\r\n").encode(encoding)) == nodes_in(text)


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_a_file_that_was_pasted(sample):
    text = sample.read_text()
    spaced = text.replace("- name: ", "- name:\u00a0").replace("driver: redfish", "driver: Redfish")

    for pasted in (f"```text\n{text}```\n", text.replace("\n", "\r"), spaced):
        assert nodes_in(pasted) == nodes_in(text)


def test_yaml_keeps_the_spelling_of_what_looks_like_a_number():
    (node,) = nodes_in((SAMPLES / "baremetal-create.yaml").read_text())

    assert node["ports"][0]["address"] == "52:54:00:12:34:56"
    assert node["ports"][0]["local_link_connection"]["port_id"] == "12"
    assert node["properties"] == {"cpus": 64, "serial": "0123", "ratio": 1.5}
    assert node["driver_info"] == {"redfish_address": "https://bmc.example.com"}


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (SHEET.replace("525400AE0003", "5.254E+11"), 4, "saved as a number"),
        (SHEET.replace("Ethernet1/4", "4-Jan"), 2, "took for a date"),
        (SHEET.replace("525400AE0003", "5254.00ae.0002"), 4, "already on line 3"),
        (SHEET.replace("52:00:00:00:00:0B", "leaf-b"), 4, "'leaf-b' must be a MAC"),
        (SHEET.replace("\na-2", "\n"), 5, "names no node"),
        (SHEET.replace("true", "maybe"), 2, "'maybe'"),
        (SHEET.replace("leaf-b", '"leaf-b'), 4, "quotes"),
        (SHEET.replace("pxe_enabled", "MAC Address"), 1, "both mean mac"),
        (SHEET.replace("node,", "rack,"), 1, "no column 'node'"),
        ("nodes:\n- name: a\n  name: b\n", 3, "already given on line 2"),
        ('{"nodes": [{"name": "a"}\n{"name": "b"}]}', 2, "not valid JSON"),
    ],
)
def test_a_problem_has_its_line_and_cause(content, line, cause):
    ((found_line, message),) = files.read(content.encode()).problems

    assert (found_line, cause in message) == (line, True), message


@hypothesis.given(st.sampled_from(sorted(SAMPLES.iterdir())), st.data())
def test_a_damaged_file_never_crashes_the_reader(sample, data):
    content = sample.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    noise = data.draw(
        st.binary(max_size=4) | st.text('{}[]:,"\n-*&#\\', max_size=4).map(str.encode)
    )

    inventory = files.read(
        content[:start] + noise + content[start + data.draw(st.integers(0, 40)) :]
    )

    assert inventory.nodes or inventory.problems or inventory.warnings


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1)
TRICKY = st.sampled_from(
    ["=1+1", "@x", "a;=b", "'", "1e5", "null", "no", "#", "1-Jan", " x", "a\n"]
)


@pytest.mark.parametrize("form", ["yaml", "json", "csv", "tsv"])
@hypothesis.given(TRICKY | TEXT)
def test_exported_text_is_read_back_as_it_was(form, text):
    hypothesis.assume("@" not in text or "://" not in text)
    node = {"name": "n", "description": text, "extra": {"k": text}, "portgroups": []}
    node["ports"] = [{"address": "52:54:00:12:34:56", "description": text}]

    (read,) = nodes_in(export.write([node], form))

    assert (read["description"], read["extra"]) == (text, {"k": text})
    assert read["ports"][0]["description"] == text
