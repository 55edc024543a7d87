"""Each name that the release's manual and its examples gave to plug-ins is still there."""

import ast
import importlib.util
import inspect
import pathlib
import pkgutil

import pytest

from tests.support.processes import declare_entry_points

INTERFACE = {
    "vif_attach": "task vif",
    "vif_detach": "task vif_id",
    "vif_list": "task",
    "port_changed": "task port",
    "portgroup_changed": "task portgroup",
    "get_current_vif": "task nic",
}
RECORDING = {"physical_networks": "task vif", "advance": "task attachment", "purpose_for": "target"}
# The arguments of each call. One that ends in "=" is passed by its name.
CALLS = {
    **{f"network.base:NetworkInterface.{name}": f"self {a}" for name, a in INTERFACE.items()},
    **{
        f"network.recording:RecordingInterface.{name}": f"self {arguments}"
        for name, arguments in (INTERFACE | RECORDING).items()
    },
    "network.switches:take_turn": "task attachment links",
    "network.task:Task.commit": "self",
    "network.task:Task.note": "self action reason=",
    "conductor.events:EventHandler.validate": "self event",
    "conductor.events:EventHandler.handle": "self context events",
}
ABSTRACT = {
    "network.base:NetworkInterface": set(INTERFACE),
    "network.recording:RecordingInterface": {"physical_networks", "advance"},
    "conductor.events:EventHandler": {"validate", "handle"},
}
NAMES = {
    "model.errors": "Invalid",
    "model.states": "Goal.HELD Goal.WIRED Goal.RELEASED Target.NONE Target.TENANT Action.EVENT",
    "model.switches": "PortState",
    "network.results": "Done Waiting Retry Failed Drifted Gone Blocked",
    "switch.base": "SwitchDriver Refused Unreachable",
}
# The manual promises that a code never changes.
CODES = {
    400: "invalid not_supported vif_unknown vif_held_elsewhere vif_not_attached no_usable_nic "
    "mac_in_use attach_cancelled",
    401: "unauthorized",
    403: "forbidden node_protected node_observed",
    404: "not_found node_not_found out_of_scope",
    405: "method_not_allowed",
    406: "not_acceptable",
    408: "request_timeout",
    409: "conflict wrong_state duplicate outdated vif_already_attached",
    413: "too_large",
    415: "unsupported_media_type",
    500: "internal_error",
    502: "binding_failed neutron_refused",
    503: "unavailable neutron_unavailable database_unavailable conductor_unavailable overloaded "
    "node_busy detach_pending outcome_unknown",
    504: "binding_timed_out",
}


def published(name):
    return pkgutil.resolve_name(f"ironic_vif.{name}")


@pytest.mark.parametrize("name", CALLS)
def test_a_function_takes_the_same_arguments(name):
    words = CALLS[name].split()
    by_place = [word for word in words if not word.endswith("=")]
    by_name = {word.removesuffix("="): word for word in words if word.endswith("=")}

    bound = inspect.signature(published(name)).bind(*by_place, **by_name)

    assert len(bound.arguments) == len(words)


@pytest.mark.parametrize("name", ABSTRACT)
def test_a_base_class_asks_for_no_more_methods(name):
    assert published(name).__abstractmethods__ <= ABSTRACT[name]


@pytest.mark.parametrize("module", NAMES)
def test_a_module_has_the_same_names(module):
    for name in NAMES[module].split():
        assert published(f"{module}:{name}"), name


@pytest.mark.parametrize("status", CODES)
def test_the_codes_of_errors_are_the_same(status):
    for code in CODES[status].split():
        error = published("model.errors:from_code")(code, "")
        assert (error.status, error.code) == (status, code)


def test_an_attachment_has_the_same_fields():
    attachment = published("model.records:Attachment")()
    attachment.wired = True

    assert attachment.wired is True
    for name in ("uuid", "vif", "goal", "settled", "links", "applied"):
        assert hasattr(attachment, name), name


def test_the_options_and_the_event_context():
    assert "state_path" in published("conf:CONF")
    assert "change_node" in inspect.signature(published("conductor.events:EventContext")).parameters


@pytest.mark.parametrize(
    ("module", "name"), [("ironic_plugin.hardware", "WithIronicVif"), ("wsgi", "application")]
)
def test_a_name_that_cannot_be_imported_here_is_defined(module, name):
    """The first needs Ironic, and the second starts an API."""
    source = pathlib.Path(importlib.util.find_spec(f"ironic_vif.{module}").origin).read_text()
    body = ast.parse(source).body
    classes = [each.name for each in body if isinstance(each, ast.ClassDef)]
    values = [ast.unparse(each.targets[0]) for each in body if isinstance(each, ast.Assign)]

    assert name in classes + values


def test_a_plug_in_with_the_six_methods_gets_the_same_task(start_service, tmp_path):
    declare_entry_points(tmp_path, {"ironic_vif.network_interfaces": {"probe": "probe:Probe"}})
    env = {"PYTHONPATH": f"{tmp_path}:{pathlib.Path(__file__).with_name('plugin')}"}
    lab = start_service(neutron=False, env=env).lab
    node = lab.node(network_interface="probe")
    lab.port(node)
    names = ["node", "ports", "portgroups", "attachments", "caller"]

    reply = lab.attach(node, "any", names=names)

    assert reply.error["faultstring"] == f"The task has {' '.join(names)}"
    assert lab.vifs(node) == ["listed"]
