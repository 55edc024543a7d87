"""Judge a node by what its switch ports carry."""

import math

from tests.support.fake_neutron.switch import switch_port_of


class Wire:
    """One node's switch ports at one instant, the ones that it was cabled to before included."""

    def __init__(self, switch, links):
        self._ports = dict(zip(map(switch_port_of, links), switch.read(links), strict=True))

    def differences(self, wanted):
        """Where it departs from ``wanted``, a list of (link, network)."""
        found = [
            self._describe(name, f"not {network}")
            for name, network in ((switch_port_of(link), network) for link, network in wanted)
            if self._ports[name]["untagged"] != network
        ]
        in_use = {switch_port_of(link) for link, _ in wanted}
        return found + [
            self._describe(name, "but should be clear")
            for name, port in self._ports.items()
            if name not in in_use and port["untagged"]
        ]

    def traces_of(self, vif):
        """Where the VIF is plugged, or a plug of it is still to land."""
        return [
            self._describe(name, f"for {vif}")
            for name, port in self._ports.items()
            if (port["untagged"] and _last(port)["vif"] == vif)
            or any((each["action"], each["vif"]) == ("plug", vif) for each in port["pending"])
        ]

    def failed_since(self, moment):
        commands = (each for port in self._ports.values() for each in port["commands"])
        return any(each["refused"] and each["landed"] >= moment for each in commands)

    def _describe(self, name, remark):
        port = self._ports[name]
        latest = ", ".join(
            f"{'refused ' * each['refused']}{each['action']} {each['vif'][:8]} "
            f"{each['sent'] % 1000:.2f}-{each.get('landed', math.nan) % 1000:.2f}"
            for each in [*port["commands"][-4:], *port["pending"]]
        )
        return f"{name} carries {port['untagged']}, {remark} (last commands: {latest})"


def _last(port):
    return next(each for each in reversed(port["commands"]) if not each["refused"])
