"""For sites whose switch ports are set up by hand: tell Neutron, and do not wait."""

from ironic_vif.model.records import Attachment, Json, Node
from ironic_vif.model.states import SERVICE_TARGETS, Target
from ironic_vif.network.interfaces.neutron.conditions import Expect
from ironic_vif.network.interfaces.neutron.interface import NeutronInterface
from ironic_vif.network.task import Task
from ironic_vif.neutron import binding
from ironic_vif.neutron.port import NeutronPort


class FlatInterface(NeutronInterface):
    needs_link = False
    wires_ports = False

    def expects(self, node: Node) -> Expect:
        return Expect.NOTHING

    def purpose_for(self, target: str) -> str:
        # A flat node is provisioned over the tenant's own network.
        return Target.TENANT if target == Target.PROVISIONING else target

    def names_host(self, task: Task, attachment: Attachment, port: NeutronPort) -> bool:
        # Here a host alone may bind the port, so it must go while a service port is bound.
        in_service = self.purpose_for(task.node.network_target) in SERVICE_TARGETS or any(
            other.temporary and other.wired for other in task.attachments
        )
        return not in_service and super().names_host(task, attachment, port)

    def bind_afresh(self, port: NeutronPort, wanted: binding.Binding) -> Json | None:
        return None if port.bound else binding.request_for(wanted)
