"""A network interface that reads the named attributes of its task, and then refuses."""

import operator

from ironic_vif.model import errors
from ironic_vif.network.base import NetworkInterface


class Probe(NetworkInterface):
    """It has only the six methods that the release asked for."""

    def vif_attach(self, task, vif):
        operator.attrgetter(*vif["names"])(task)
        raise errors.Invalid(f"The task has {' '.join(vif['names'])}")

    def vif_detach(self, task, vif_id):
        pass

    def vif_list(self, task):
        return [{"id": "listed"}]

    def port_changed(self, task, port):
        pass

    def portgroup_changed(self, task, portgroup):
        pass

    def get_current_vif(self, task, nic):
        return None
