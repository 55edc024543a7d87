"""A node's states, maintenance and validation."""

from ironic_vif.api import versions
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import node_fields
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import accepts
from ironic_vif.model import errors
from ironic_vif.model.records import Json

_STATES = (
    *("provision_state", "target_provision_state", "provision_updated_at", "last_error"),
    *("power_state", "target_power_state", "console_enabled", "raid_config"),
    *("target_raid_config", "boot_mode", "secure_boot"),
)
_MAINTENANCE = shapes.Shape("The body", reason=node_fields.PROSE)
_PROVISION = shapes.Shape(
    "The body",
    ("target",),
    target=shapes.text(32),
    # Nova sends a config drive. It is dropped here, with the secrets in it.
    configdrive=shapes.ANYTHING,
    rescue_password=shapes.ANYTHING,
    runbook=shapes.TEXT,
    disable_ramdisk=shapes.BOOLEAN,
    **dict.fromkeys(("clean_steps", "deploy_steps", "service_steps"), shapes.LIST),
)


def show(call: Call) -> Json:
    gates = node_fields.NODES.gates
    shown = [name for name in _STATES if call.minor >= gates.get(name, 0)]
    states = {name: node_fields.READERS[name](call.node) for name in shown}
    node_fields.finish(call, [call.node], [states])
    return states


@accepts(target=_PROVISION.kinds["target"])
def provision(call: Call) -> Reply:
    asked = _PROVISION.parse(call.query if call.body is None else call.body)
    versions.require(call.minor, versions.VERBS, [asked["target"]])
    if asked.get("deploy_steps"):
        raise errors.NotSupported("ironic-vif deploys no images, so it runs no deploy steps.")
    call.change(
        lambda rpc, context, node: rpc.provision(context, node, asked["target"]), wait=False
    )
    return Reply(202, headers={"Location": call.url(f"nodes/{call.path['node']}/states")})


@accepts(reason=node_fields.PROSE)
def set_maintenance(call: Call) -> Reply:
    asked = _MAINTENANCE.parse(call.query if call.body is None else call.body)
    call.change(
        lambda rpc, context, node: rpc.node_maintenance(context, node, True, asked.get("reason")),
        wait=False,
    )
    return Reply(202)


def clear_maintenance(call: Call) -> Reply:
    call.change(
        lambda rpc, context, node: rpc.node_maintenance(context, node, False, None), wait=False
    )
    return Reply(202)


def validate(call: Call) -> Json:
    absent = {"result": None, "reason": "Not supported: ironic-vif handles only networking."}
    others = [name for name in node_fields.HARDWARE_INTERFACES if name != "vendor"]
    return {
        **dict.fromkeys(others, absent),
        "network": call.inquire(lambda rpc, context, node: rpc.network_validate(context, node)),
    }
