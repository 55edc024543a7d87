"""The contract of switch drivers, on the file switch."""

import pytest
from file_switch import FileSwitch

from ironic_vif.switch.contract import Bench, DriverContract


class TestFileSwitch(DriverContract):
    @pytest.fixture
    def bench(self, tmp_path):
        path = tmp_path / "switch.json"
        path.write_text('{"p1": [999, []], "p2": [999, []], "p3": [999, []]}')
        return Bench(lambda: FileSwitch("sw1", {"path": str(path)}, 30), ports=["p1", "p2", "p3"])
