"""The network interface `ironic-vif`: Ironic's calls, and the errors that its callers expect."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ironic import objects
from ironic.common import exception, states
from ironic.conductor import periodics
from ironic.drivers.modules.network.neutron import NeutronNetwork
from oslo_config import cfg

from ironic_vif.ironic_plugin import internal_info, neutron, sweep
from ironic_vif.ironic_plugin.client import Failure, Refused
from ironic_vif.ironic_plugin.node import Node
from ironic_vif.ironic_plugin.options import OPTIONS
from ironic_vif.model.keys import INTERFACE_KEY
from ironic_vif.model.records import Json
from ironic_vif.model.states import Target

_UNDEPLOYED = (states.ENROLL, states.MANAGEABLE, states.AVAILABLE)
# As on Ironic's flat interface, these use the tenant's own network.
_FLAT_ON_TENANT = (Target.RESCUING, Target.SERVICING)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@contextlib.contextmanager
def _raising(usual: Any, by_status: Mapping[int, Any] | None = None) -> Iterator[None]:
    """Turn the service's failures into Ironic's exceptions."""
    try:
        yield
    except Failure as failure:
        status = failure.status if isinstance(failure, Refused) else 503
        raise (by_status or {}).get(status, usual)(str(failure)) from None


# Never 409, which Nova takes as a finished attach.
_ATTACH_ERRORS = {400: exception.InvalidParameterValue, 503: exception.TemporaryFailure}
_NIC_ERRORS = {**_ATTACH_ERRORS, 409: exception.Conflict}
# Nova takes 400 as a finished detach, and Ironic's teardown passes over a NetworkError.
_DETACH_ERROR = exception.TemporaryFailure


class IronicVifNetwork(NeutronNetwork):  # type: ignore[misc]
    """Lists VIFs from internal_info, as its base class does."""

    def get_properties(self) -> dict[str, str]:
        return {
            INTERFACE_KEY: "The node's network interface in ironic-vif: neutron or flat. Optional."
        }

    def validate(self, task: Any) -> None:
        if task.node.disable_power_off and not cfg.CONF.neutron.allow_disabling_power_off:
            with _raising(exception.NetworkError):
                if not Node(task, OPTIONS.change_timeout).is_flat():
                    raise exception.InvalidParameterValue(
                        "A node that stays on would run while its network changes. Unset "
                        "disable_power_off, or set [neutron] allow_disabling_power_off."
                    )

    def validate_rescue(self, task: Any) -> None:
        with _raising(exception.NetworkError):
            if not Node(task, OPTIONS.change_timeout).is_flat():
                super().validate_rescue(task)

    def vif_attach(self, task: Any, vif_info: Json) -> None:
        with _raising(exception.NetworkError, _ATTACH_ERRORS):
            node = Node(task, OPTIONS.change_timeout)
            # The service binds with Ironic's rights, so the caller's are checked here.
            port = neutron.port(task, vif_info["id"], as_caller=True)
            if port is None:
                raise exception.InvalidParameterValue(f"Neutron has no port {vif_info['id']}.")
            node.catch_up()
            _follow_provision_state(task, node)
            try:
                node.attach({**vif_info, "id": port.id, "ironic_request": _request(task.context)})
            except Refused as refusal:
                if refusal.code == "vif_already_attached":
                    raise exception.VifAlreadyAttached(str(refusal)) from None
                raise _for_caller(task, port.id, refusal) from None

    def vif_detach(self, task: Any, vif_id: str) -> None:
        in_teardown = task.node.provision_state == states.DELETING
        listed = vif_id in internal_info.tenant_vifs(task)
        with _raising(_DETACH_ERROR):
            node = Node(task, OPTIONS.move_timeout if in_teardown else OPTIONS.change_timeout)
            node.catch_up(leaving=True)
            if not listed and vif_id not in internal_info.tenant_vifs(task):
                raise exception.VifNotAttached(vif=vif_id, node=task.node.uuid)
            node.detach(vif_id)

    def vif_list(self, task: Any) -> list[Json]:
        # Teardown detaches what is listed, and not every deploy interface has called us before.
        if task.node.provision_state == states.DELETING and not task.shared:
            self._leave(task, Target.TENANT)
        return [{"id": vif_id} for vif_id in internal_info.tenant_vifs(task)]

    def get_node_network_data(self, task: Any) -> Json:
        """For a ramdisk that is booted from virtual media. The node's own field comes first."""
        if task.node.network_data:
            return dict(task.node.network_data)
        with _raising(exception.NetworkError):
            found = Node(task, OPTIONS.change_timeout).network_data()
        return dict(super().get_node_network_data(task)) if found is None else found

    def port_changed(self, task: Any, port_obj: Any) -> None:
        self._nic_changed(task, port_obj)

    def portgroup_changed(self, task: Any, portgroup_obj: Any) -> None:
        self._nic_changed(task, portgroup_obj)

    def _nic_changed(self, task: Any, nic: Any) -> None:
        changed = nic.obj_what_changed()
        if "node_id" in changed and (vif_id := self.get_current_vif(task, nic)):
            raise exception.Conflict(f"{nic.uuid} carries VIF {vif_id}. Detach it before the move.")
        if "address" in changed and nic.address:
            _require_free_address(task, nic)
        with _raising(exception.NetworkError, _NIC_ERRORS):
            Node(task, OPTIONS.change_timeout).catch_up(nic)

    def _join(self, task: Any, target: str) -> dict[str, str]:
        """Returns the temporary Neutron ports, by the UUID of their NIC."""
        with _raising(exception.NetworkError):
            node = Node(task, OPTIONS.move_timeout)
            node.catch_up()
            flat = node.is_flat()
            if flat and target in _FLAT_ON_TENANT:
                target = Target.TENANT
            needs_vif = target == Target.TENANT or (flat and target == Target.PROVISIONING)
            if needs_vif and not internal_info.tenant_vifs(task):
                raise Refused(f"Node {task.node.uuid} has no VIF to bind.")
            node.move(target)
        key = f"{target}_vif_port_id"
        return {port.uuid: vif for port in task.ports if (vif := port.internal_info.get(key))}

    def _leave(self, task: Any, target: str) -> None:
        """Ironic also asks this of a node that is on another network, and that must stay."""
        with _raising(exception.NetworkError):
            node = Node(task, OPTIONS.move_timeout)
            node.catch_up(leaving=True)
            on_it = node.target in (target, Target.NONE) or (
                (target, node.target) == (Target.TENANT, Target.PROVISIONING) and node.is_flat()
            )
            if on_it or task.node.provision_state == states.DELETING:
                node.move(Target.NONE)

    def configure_tenant_networks(self, task: Any) -> None:
        self._join(task, Target.TENANT)

    def unconfigure_tenant_networks(self, task: Any) -> None:
        self._leave(task, Target.TENANT)

    def add_provisioning_network(self, task: Any) -> None:
        self._join(task, Target.PROVISIONING)

    def remove_provisioning_network(self, task: Any) -> None:
        self._leave(task, Target.PROVISIONING)

    def add_cleaning_network(self, task: Any) -> dict[str, str]:
        return self._join(task, Target.CLEANING)

    def remove_cleaning_network(self, task: Any) -> None:
        self._leave(task, Target.CLEANING)

    def add_rescuing_network(self, task: Any) -> dict[str, str]:
        return self._join(task, Target.RESCUING)

    def remove_rescuing_network(self, task: Any) -> None:
        self._leave(task, Target.RESCUING)

    def add_inspection_network(self, task: Any) -> dict[str, str]:
        return self._join(task, Target.INSPECTION)

    def remove_inspection_network(self, task: Any) -> None:
        self._leave(task, Target.INSPECTION)

    def add_servicing_network(self, task: Any) -> dict[str, str]:
        return self._join(task, Target.SERVICING)

    def remove_servicing_network(self, task: Any) -> None:
        self._leave(task, Target.SERVICING)

    @periodics.periodic(spacing=OPTIONS.sweep_interval)  # type: ignore[untyped-decorator]
    def _sweep(self, manager: Any, context: Any) -> None:
        sweep.run(manager, context)


def _follow_provision_state(task: Any, node: Node) -> None:
    """Adoption and the noop deploy interface change the state without a call to the network."""
    state = task.node.provision_state
    if state == states.ACTIVE and node.target != Target.TENANT:
        node.move(Target.TENANT)
    elif state in _UNDEPLOYED and node.target == Target.TENANT:
        node.move(Target.NONE)


def _require_free_address(task: Any, nic: Any) -> None:
    """Ironic finds a clash only when it saves, and by then the VIF would have the address."""
    with contextlib.suppress(exception.NotFound):
        if type(nic).get_by_address(task.context, nic.address).uuid != nic.uuid:
            if isinstance(nic, objects.Port):
                raise exception.MACAlreadyExists(mac=nic.address)
            raise exception.PortgroupMACAlreadyExists(mac=nic.address)


def _request(context: Any) -> Json:
    return {"id": context.global_id, "user_id": context.user_id, "project_id": context.project_id}


def _for_caller(task: Any, vif_id: str, refusal: Refused) -> Refused:
    """The service speaks to Ironic, which may know of other projects' nodes and ports."""
    if not task.context.project_id or "service" in task.context.roles:
        return refusal
    own = {vif_id, task.node.uuid, *internal_info.tenant_vifs(task)}
    own.update(nic.uuid for nic in (*task.ports, *task.portgroups))
    text = _UUID.sub(lambda found: found[0] if found[0] in own else "(hidden)", str(refusal))
    return Refused(text, refusal.status, refusal.code)
