"""What an API process may ask of a conductor. conductor/endpoint.py mirrors it."""

from typing import Any

from ironic_vif.model.records import Json
from ironic_vif.rpc.messages import Context, Reply
from ironic_vif.rpc.transport import CONDUCTOR_TOPIC, Transport

# The newest version that a conductor serves. Each method sends the version that it needs, so
# upgrade conductors first. Raise the minor number for a new method or argument.
#   1.0  The first version.
#   1.1  doctor and probe_events.
#   1.2  The context has the caller's credentials, and the conductor applies the policy.
#   1.3  network_set takes lessee, if_match and a managed node's vifs, and has dry runs.
VERSION = "1.3"
DOCTOR_SECONDS = 30


class ConductorAPI:
    """`node` is a name or a UUID. A method raises OutcomeUnknown if no reply comes."""

    def __init__(self, transport: Transport) -> None:
        self._client = transport.client(CONDUCTOR_TOPIC)

    def vif_attach(self, context: Context, node: str, vif: Json) -> Reply[None]:
        """Attach a VIF, given as the caller's whole JSON object."""
        return self._call(context, "vif_attach", "1.2", node=node, arguments={"vif": vif})

    def vif_detach(self, context: Context, node: str, vif_id: str) -> Reply[None]:
        """Detach a VIF."""
        return self._call(context, "vif_detach", "1.2", node=node, arguments={"vif_id": vif_id})

    def vif_list(self, context: Context, node: str) -> Reply[list[Json]]:
        """The node's attached VIFs."""
        return self._call(context, "vif_list", "1.2", node=node, arguments={})

    def vif_dry_run(self, context: Context, node: str, vif: Json) -> Reply[Json]:
        """Which NIC an attach would choose, and why not the others."""
        return self._call(context, "vif_dry_run", "1.2", node=node, arguments={"vif": vif})

    def network_set(self, context: Context, node: str, settings: Json) -> Reply[Json]:
        """Set any of `lessee`, `vifs`, `target`, `dhcp_options` and `managed`, all or nothing.

        With `if_match`, only if the network has one of those ETags. The result has the `steps`.
        """
        return self._call(context, "network_set", "1.3", node=node, arguments=settings)

    def network_dry_run(self, context: Context, node: str, settings: Json) -> Reply[Json]:
        """The same, but nothing is stored."""
        return self._call(context, "network_dry_run", "1.3", node=node, arguments=settings)

    def networks_dry_run(self, context: Context, requests: list[Json]) -> Reply[list[Json]]:
        """That for many nodes. Each request has its settings, and its `node` as a UUID."""
        return self._call(context, "networks_dry_run", "1.3", requests=requests)

    def network_validate(self, context: Context, node: str) -> Reply[Json]:
        """Whether the node could be put on the tenant network."""
        return self._call(context, "network_validate", "1.2", node=node, arguments={})

    def provision(self, context: Context, node: str, verb: str) -> Reply[None]:
        """Apply one of Ironic's provision verbs."""
        return self._call(context, "provision", "1.2", node=node, arguments={"verb": verb})

    def audit_repair(self, context: Context, node: str, findings: list[str]) -> Reply[list[str]]:
        """Begin to repair those of these findings that still hold, and give their ids."""
        return self._call(
            context, "audit_repair", "1.2", node=node, arguments={"findings": findings}
        )

    def node_update(
        self, context: Context, node: str, fields: list[str], changes: Json, expected: Json
    ) -> Reply[None]:
        """Store a patch that touches `fields`, unless the `expected` values have changed."""
        return self._call(
            context,
            "node_update",
            "1.2",
            node=node,
            arguments={"fields": fields, "changes": changes, "expected": expected},
        )

    def node_maintenance(
        self, context: Context, node: str, on: bool, reason: str | None
    ) -> Reply[None]:
        return self._call(
            context, "node_maintenance", "1.2", node=node, arguments={"on": on, "reason": reason}
        )

    def node_delete(self, context: Context, node: str) -> Reply[None]:
        """Unbind what is on the node, then delete it."""
        return self._call(context, "node_delete", "1.2", node=node, arguments={})

    def traits_set(self, context: Context, node: str, traits: list[str]) -> Reply[None]:
        return self._call(context, "traits_set", "1.2", node=node, arguments={"traits": traits})

    def trait_add(self, context: Context, node: str, trait: str) -> Reply[None]:
        return self._call(context, "trait_add", "1.2", node=node, arguments={"trait": trait})

    def trait_remove(self, context: Context, node: str, trait: str) -> Reply[None]:
        return self._call(context, "trait_remove", "1.2", node=node, arguments={"trait": trait})

    def port_create(self, context: Context, node: str, values: Json) -> Reply[None]:
        return self._call(context, "port_create", "1.2", node=node, arguments={"values": values})

    def port_update(
        self, context: Context, node: str, uuid: str, changes: Json, expected: Json
    ) -> Reply[None]:
        return self._call(
            context,
            "port_update",
            "1.2",
            node=node,
            arguments={"uuid": uuid, "changes": changes, "expected": expected},
        )

    def port_delete(self, context: Context, node: str, uuid: str) -> Reply[None]:
        return self._call(context, "port_delete", "1.2", node=node, arguments={"uuid": uuid})

    def portgroup_create(self, context: Context, node: str, values: Json) -> Reply[None]:
        return self._call(
            context, "portgroup_create", "1.2", node=node, arguments={"values": values}
        )

    def portgroup_update(
        self, context: Context, node: str, uuid: str, changes: Json, expected: Json
    ) -> Reply[None]:
        return self._call(
            context,
            "portgroup_update",
            "1.2",
            node=node,
            arguments={"uuid": uuid, "changes": changes, "expected": expected},
        )

    def portgroup_delete(self, context: Context, node: str, uuid: str) -> Reply[None]:
        return self._call(context, "portgroup_delete", "1.2", node=node, arguments={"uuid": uuid})

    def events(self, context: Context, events: list[Any]) -> Reply[list[str | None]]:
        """Handle the valid events. For each event, None or why it is not valid."""
        return self._call(context, "events", "1.2", events=events)

    def inventory_import(self, context: Context, request: Json) -> Reply[Json]:
        """Merge many nodes into the inventory, all or none."""
        return self._call(context, "inventory_import", "1.2", request=request)

    def doctor(self, context: Context, host: str) -> Reply[list[list[Any]]]:
        """Have that conductor run its checks. Each result is the fields of a Check."""
        conductor = self._client.to(host, DOCTOR_SECONDS)
        return Reply.from_json(conductor.call(context.as_json(), "doctor", "1.2", {}))

    def probe_events(self, context: Context) -> Reply[float]:
        """Make Neutron owe an event, and tell since when it does."""
        return self._call(context, "probe_events", "1.2")

    def _call(self, context: Context, method: str, version: str, **message: Any) -> Reply[Any]:
        return Reply.from_json(self._client.call(context.as_json(), method, version, message))
