"""The service's Neutron client, with a model of the way to Neutron in place of HTTP."""

import dataclasses

from ironic_vif.model import errors
from ironic_vif.neutron import session
from ironic_vif.neutron.client import NeutronClient
from ironic_vif.neutron.failures import NeutronFailed, NeutronTimedOut, Superseded
from ironic_vif.neutron.networks import Dhcp, Network, Segment
from ironic_vif.neutron.notifier import NotifierWatch
from ironic_vif.neutron.slow_writes import SlowWrites
from tests.simulation.clock import Future, current_process

LATENCY = 0.02
FIELDS = {"mac_address": "mac"}


@dataclasses.dataclass(eq=False)
class Request:
    sender: object
    # Its reply is lost through no choice of the service's. One that is abandoned does not count.
    unheard: bool


class Networks:
    """Each network's name is its id, and all are on one physical network."""

    def network(self, network_id):
        return Network(network_id, [Segment(None, None)])

    def vlan(self, port, physical_network):
        return None

    def dhcp(self, network_id):
        return Dhcp.HOLDS_PORTS

    def id_of(self, name):
        return name

    def forget(self):
        pass


class Client(NeutronClient):
    def __init__(self, neutron):
        self._neutron, self._clock = neutron, neutron.clock
        self.networks, self.slow_writes = Networks(), SlowWrites(neutron.site.runtime)
        self.notifier = NotifierWatch()

    def port(self, port_id):
        return self._answer(self._neutron.ports.get(port_id))

    def ports(self, port_ids):
        ports = self._neutron.ports
        return (
            self._answer({each: ports[each] for each in port_ids if each in ports})
            if port_ids
            else {}
        )

    def find_ports(self, filters):
        found = [
            port
            for port in self._neutron.ports.values()
            if all(getattr(port, FIELDS.get(key, key)) == value for key, value in filters.items())
        ]
        return self._answer(found)

    def update_port(self, port, changes, timeout):
        reply = self._write(timeout, self._neutron.update, port.id, port.revision, changes)
        return dataclasses.replace(reply, revision=None)

    def create_port(self, values):
        reply = self._write(session.request_timeout(), self._neutron.create, values)
        return dataclasses.replace(reply, revision=None)

    def delete_port(self, port_id, timeout):
        return self._write(timeout, self._neutron.delete, port_id)

    def _answer(self, value):
        """The value may be out of date by the time that it arrives."""
        self._clock.sleep(LATENCY)
        if self._clock.now < self._neutron.out_until:
            raise errors.NeutronUnavailable("Neutron could not be reached.")
        return value

    def _write(self, timeout, handler, *arguments):
        neutron = self._neutron
        self._answer(None)
        fault, delay = neutron.write_faults.popleft() if neutron.write_faults else ("", 0)
        if fault == "fails":
            raise NeutronFailed(500, "Nothing was changed.")
        request, reply = Request(current_process(), "loses its reply" in fault), Future(self._clock)

        def serve():
            if "is late" in fault:
                self._clock.sleep(delay)
            try:
                reply.set_result(handler(*arguments, request))
            except (errors.Error, Superseded) as refusal:
                reply.set_exception(refusal)
            neutron.requests.remove(request)

        if fault != "is lost":
            neutron.requests.append(request)
            self._clock.spawn(self._clock.outside, serve)
        if request.unheard or fault == "is lost":
            self._clock.sleep(LATENCY)
            raise errors.NeutronUnavailable("A proxy answered 504.")
        neutron.site.cluster.step()
        try:
            return reply.result(timeout)
        except TimeoutError:
            raise NeutronTimedOut("Neutron did not answer in time.") from None
