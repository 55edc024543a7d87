"""Guards that the service's process takes out of itself as it starts."""

from ironic_vif.conductor import endpoint, network_events
from ironic_vif.conductor.operations import tenant_networks, vifs
from ironic_vif.network import recording, replacing
from ironic_vif.network.registry import interface_of
from ironic_vif.policy import changes
from tests.support import forking

GUARDS = (
    "vlan_rule",
    "cable_rule",
    "service_rule",
    "port_owner",
    "event_rule",
    "own_ids",
    "unsharing",
)


def environment(guard):
    return {forking.HOOK: f"{__name__}:without_{guard}"}


def _nothing(*arguments, **options):
    pass


def without_vlan_rule():
    changes.vif = _nothing


def without_cable_rule():
    changes.port = _nothing


def without_service_rule():
    changes.target = _nothing


def without_port_owner():
    """A project may attach any Neutron port."""
    vifs.require_right_to = lambda task, vif: changes.vif(
        task.access, task.node, vif, uses_networks=interface_of(task.node).uses_networks
    )


def without_event_rule():
    """Whoever may post events is believed about any node."""
    network_events.REPORT = endpoint.REPORT = "events:post"
    endpoint.Admission.load = _loading_any_node(endpoint.Admission.load)


def _loading_any_node(load):
    def run(admission, node, caller, rules):
        anyone = type(caller)(caller.request_id, caller.name)
        return load(admission, node, anyone if rules == "events:post" else caller, rules)

    return run


def without_unsharing():
    """A sharing may end while the other project's node is on the network."""
    tenant_networks._refuse_unsharing = _nothing


def without_own_ids():
    """A VIF's id is the whole fleet's."""
    recording.project_of_new_vif = replacing.project_of_new_vif = lambda task: ""
