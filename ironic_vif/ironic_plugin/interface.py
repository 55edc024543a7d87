"""The network interface `ironic-vif`: Ironic's calls, and the errors that its callers expect."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partialmethod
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
                if not Node(task).is_flat():
                    raise exception.InvalidParameterValue(
                        "A node that stays on would run while its network changes. Unset "
                        "disable_power_off, or set [neutron] allow_disabling_power_off."
                    )

    def validate_rescue(self, task: Any) -> None:
        _check_network(task, Target.RESCUING, super().validate_rescue)

    def validate_inspection(self, task: Any) -> None:
        _check_network(task, Target.INSPECTION, super().validate_inspection)

    def need_power_on(self, task: Any) -> bool:
        with _raising(exception.NetworkError):
            return super().need_power_on(task) and not Node(task).is_flat()

    def vif_attach(self, task: Any, vif_info: Json) -> None:
        with _raising(exception.NetworkError, _ATTACH_ERRORS):
            node = Node(task)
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
            found = Node(task).network_data()
        return dict(super().get_node_network_data(task)) if found is None else found

    def port_changed(self, task: Any, nic: Any) -> None:
        changed = nic.obj_what_changed()
        if "node_id" in changed and (vif_id := self.get_current_vif(task, nic)):
            raise exception.Conflict(f"{nic.uuid} carries VIF {vif_id}. Detach it before the move.")
        if "address" in changed and nic.address:
            _require_free_address(task, nic)
        with _raising(exception.NetworkError, _NIC_ERRORS):
            Node(task).catch_up(nic)

    portgroup_changed = port_changed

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

    configure_tenant_networks = partialmethod(_join, target=Target.TENANT)
    unconfigure_tenant_networks = partialmethod(_leave, target=Target.TENANT)
    add_provisioning_network = partialmethod(_join, target=Target.PROVISIONING)
    remove_provisioning_network = partialmethod(_leave, target=Target.PROVISIONING)
    add_cleaning_network = partialmethod(_join, target=Target.CLEANING)
    remove_cleaning_network = partialmethod(_leave, target=Target.CLEANING)
    add_rescuing_network = partialmethod(_join, target=Target.RESCUING)
    remove_rescuing_network = partialmethod(_leave, target=Target.RESCUING)
    add_inspection_network = partialmethod(_join, target=Target.INSPECTION)
    remove_inspection_network = partialmethod(_leave, target=Target.INSPECTION)
    add_servicing_network = partialmethod(_join, target=Target.SERVICING)
    remove_servicing_network = partialmethod(_leave, target=Target.SERVICING)

    @periodics.periodic(spacing=OPTIONS.sweep_interval)  # type: ignore[untyped-decorator]
    def _sweep(self, manager: Any, context: Any) -> None:
        sweep.run(manager, context)


def _check_network(task: Any, target: str, ironics_check: Callable[[Any], None]) -> None:
    """Ironic's check knows only its own settings, where the move also obeys the service's."""
    try:
        ironics_check(task)
    except (exception.InvalidParameterValue, exception.UnsupportedDriverExtension):
        option = f"{target}_network"
        is_named = task.node.driver_info.get(option) or cfg.CONF.neutron[option]
        with _raising(exception.NetworkError):
            node = Node(task)
            needs_none = target in _FLAT_ON_TENANT and node.is_flat()
            if not needs_none and (is_named or not node.service_names_network(target)):
                raise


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
