"""A Neutron, fake or real, with two hosts that can be bound."""

from tests.support.http import eventually
from tests.support.lab import Lab, link


class Site:
    def __init__(self, neutron, relay, hosts):
        self.neutron = neutron
        self.api = neutron.api
        self.relay = relay
        self.host, self.other_host = hosts
        self.lab = Lab(None, neutron)
        self.vif = self.lab.vif
        self.read = self.lab.neutron_port

    def binding(self, host=None, **link_fields):
        return {
            "binding:host_id": host or self.host,
            "binding:vnic_type": "baremetal",
            "binding:profile": {"local_link_information": [link(**link_fields)]},
        }

    def cabled(self):
        """A binding, and its link."""
        binding = self.binding()
        return binding, binding["binding:profile"]["local_link_information"][0]

    def delete(self, vif):
        return self.api.delete(f"/v2.0/ports/{vif}")

    def put(self, vif, fields, revision=None):
        condition = None if revision is None else f"revision_number={revision}"
        return self.api.put(f"/v2.0/ports/{vif}", {"port": fields}, headers={"If-Match": condition})

    def update(self, vif, fields):
        return self.put(vif, fields).ok()["port"]

    def bound_vif(self, **link_fields):
        vif = self.vif()
        self.update(vif, self.binding(**link_fields))
        return vif

    def revision(self, vif):
        return self.read(vif)["revision_number"]

    def state(self, vif):
        port = self.read(vif)
        return port["status"], port["binding:vif_type"]

    def events_until_deletion(self, vif):
        """Delete the port. Its event comes last, so none is still to come."""
        self.delete(vif).ok()

        def complete():
            events = self.relay.events_of(vif)
            assert "DELETED" in [event["status"] for event in events]
            return events

        return eventually(complete)
