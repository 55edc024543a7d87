"""Neutron with OVN beside networking-generic-switch's fake switch, all on loopback."""

import contextlib

from tests.support import processes
from tests.support.http import eventually
from tests.support.lab import PHYSNET, fresh_name
from tests.support.peers.generic_switch import GenericSwitchNeutron
from tests.support.peers.open_vswitch import Daemons, OpenVSwitch


class Central(Daemons):
    """OVN's two databases, and the daemon that translates between them."""

    def start(self):
        self.north = self.serve_database("north", "ovn/ovn-nb.ovsschema")
        self.south = self.serve_database("south", "ovn/ovn-sb.ovsschema")
        self.launch("northd", "ovn-northd", f"--ovnnb-db={self.north}", f"--ovnsb-db={self.south}")
        return self

    def nbctl(self, *arguments):
        return processes.run("ovn-nbctl", f"--db={self.north}", *arguments, env=self.env).strip()


class Gateway(OpenVSwitch):
    """A chassis that may serve DHCP to bare-metal ports. Its switch carries no packets."""

    def __init__(self, south):
        super().__init__(options=["--enable-dummy=override"])
        self.name = fresh_name("gateway")
        self.controller = None
        self._south = south

    def start(self):
        super().start()
        self.add_bridge("br-int")
        self.add_bridge("br-ex")
        settings = {
            "system-id": self.name,
            "hostname": self.name,
            "ovn-remote": self._south,
            "ovn-encap-type": "geneve",
            "ovn-encap-ip": "127.0.0.1",
            "ovn-bridge-mappings": f"{PHYSNET}:br-ex",
            "ovn-cms-options": "enable-chassis-as-gw",
        }
        self.vsctl("set", "open", ".", *(f'external_ids:{k}="{v}"' for k, v in settings.items()))
        self.controller = self.launch("controller", "ovn-controller", "--pidfile", self.address)
        return self

    def stop_controller(self):
        """Stop it as a package does, so that it gives up its ports and its chassis."""
        processes.run("ovn-appctl", "-t", "ovn-controller", "exit", env=self.env)
        eventually(lambda: not self.controller.running)


class OvnNeutron(GenericSwitchNeutron):
    """It has no chassis but within ``gateway``."""

    def prepare(self):
        self.central = self.resources.enter_context(Central())
        super().prepare()

    @contextlib.contextmanager
    def gateway(self):
        with Gateway(self.central.south) as gateway:
            path = f"/v2.0/agents?host={gateway.name}"
            gateway.controller.wait_until(lambda: self.api.get(path).ok()["agents"])
            try:
                yield gateway
            finally:
                if gateway.controller.running:
                    gateway.stop_controller()

    def _back_end_config(self):
        ovn = {
            "ml2": {
                "mechanism_drivers": "ovn,genericswitch",
                "type_drivers": "flat,vlan,geneve",
                "extension_drivers": "port_security",
            },
            "ml2_type_geneve": {"max_header_size": 38, "vni_ranges": "1:1000"},
            "ovn": {
                "ovn_nb_connection": self.central.north,
                "ovn_sb_connection": self.central.south,
            },
        }
        return processes.merge_config(super()._back_end_config(), ovn)
