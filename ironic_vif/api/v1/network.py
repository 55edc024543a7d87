"""The network that a node should be on, and whether it is."""

from typing import Any

from ironic_vif.api.call import Call
from ironic_vif.api.v1 import vifs, waits
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import accepts
from ironic_vif.db import snapshot
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.model.states import NetworkState, Target

_DHCP_OPTION = shapes.Shape(
    "A DHCP option",
    ("opt_name", "opt_value"),
    opt_name=shapes.text(64, shortest=1),
    opt_value=shapes.TEXT,
    ip_version=shapes.whole_number(4, 6),
)
_RECORD = shapes.Shape(
    "An item of vifs", ("id",), id=shapes.IDENT, port_uuid=shapes.UUID, portgroup_uuid=shapes.UUID
)


def _given(values: Json) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _dhcp_option(item: Any) -> Json:
    option = _given(_DHCP_OPTION.parse(item))
    if option.get("ip_version") == 5:
        raise errors.Invalid("ip_version must be 4 or 6.")
    return option


def _record(item: Any) -> Json:
    record = _given(_RECORD.parse(item))
    if len(record) != 2:
        raise errors.Invalid("An item of vifs must have either port_uuid or portgroup_uuid.")
    return record


SETTINGS = shapes.Shape(
    "The body",
    target=shapes.one_of(*Target),
    dhcp_options=shapes.list_of(_dhcp_option),
    managed=shapes.BOOLEAN,
    vifs=shapes.list_of(_record),
)


@accepts(wait=shapes.one_of(*NetworkState), timeout=shapes.SECONDS)
def show(call: Call) -> Json:
    uuid = call.node.uuid

    def check() -> tuple[bool, snapshot.Snapshot]:
        now = snapshot.load(call.db, uuid)
        return now.node.network_state in (call.query.get("wait"), NetworkState.FAILED), now

    now = waits.until(call, uuid, check) if "wait" in call.query else check()[1]
    # The node may have changed hands during a long wait.
    call.require(call.route.rule, now.node)
    return {
        "target": now.node.network_target,
        "state": now.node.network_state,
        "reason": now.node.network_reason,
        "managed": now.node.managed,
        "vifs": [vifs.view(record) for record in now.attachments if not record.temporary],
        "service_ports": [
            vifs.view(record) for record in now.attachments if record.temporary and record.nic_uuid
        ],
    }


def update(call: Call) -> Reply:
    settings = _given(SETTINGS.parse(call.body))
    if not settings:
        raise errors.Invalid(f"The body must have one of: {', '.join(SETTINGS.kinds)}.")
    # These write records unchecked against Neutron, or stop a node from being unbound.
    if call.identity.restricted and settings.keys() & {"managed", "vifs"}:
        call.require("node:network:set_managed", call.node)
    call.change(lambda rpc, context, node: rpc.network_set(context, node, settings), wait=False)
    return Reply(202, headers={"Location": call.url(f"nodes/{call.path['node']}/network")})
