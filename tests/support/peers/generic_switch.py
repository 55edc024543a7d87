"""Neutron with networking-generic-switch (NGS), its fake switch and the trunk plug-in."""

import contextlib
import json
import re

from tests.support.lab import SWITCH
from tests.support.peers.neutron import NeutronServer

_COMMAND = re.compile(r"netmiko_devices\.fake \[.*?\] (.*)")


class GenericSwitchNeutron(NeutronServer):
    """Links whose ``switch_info`` is ``SWITCH`` lead to the fake switch. It needs no broker."""

    def prepare(self):
        super().prepare()
        self._steer()

    @contextlib.contextmanager
    def switch_that(self, *, takes=0, refuses=False):
        """Each change that starts within the block takes so many seconds, or is refused."""
        self._steer(takes, refuses)
        try:
            yield
        finally:
            self._steer()

    def switch_has_begun(self):
        """Whether a change has started within the present ``switch_that``."""
        return (self._directory / "steering.used").exists()

    def commands(self, switch_port):
        """What the fake switch has carried out on one port, in order."""
        return [line for line in _COMMAND.findall(self.log()) if switch_port in line.split()]

    def _steer(self, seconds=0, refuses=False):
        options = {
            "ngs_fake_sleep_min_s": seconds,
            "ngs_fake_sleep_max_s": seconds,
            "ngs_fake_failure_prob": int(refuses),
        }
        draft = self._directory / "steering.new"
        draft.write_text(json.dumps(options))
        draft.replace(self._directory / "steering.json")
        (self._directory / "steering.used").unlink(missing_ok=True)

    def _back_end_config(self):
        return {
            "DEFAULT": {"service_plugins": "segments,trunk"},
            "ml2": {"mechanism_drivers": "genericswitch"},
            "quotas": {"quota_trunk": -1},
            f"genericswitch:{SWITCH}": {
                "device_type": "netmiko_steered",
                "ngs_manage_vlans": False,
            },
        }
