import signal
import subprocess

import psutil
import pytest

from tests.support import bounds


@pytest.mark.parametrize("bound", bounds.Usage._fields)
def test_the_watchdog_kills_what_exceeds_a_bound(bound, monkeypatch):
    monkeypatch.setattr(bounds, "WATCH_SECONDS", 0.01)
    most = bounds.MOST._replace(**{bound: 0})

    with subprocess.Popen(["bash", "-c", "read"], stdin=subprocess.PIPE) as child:
        family = [psutil.Process(child.pid)]
        with pytest.raises(bounds.Exceeded), bounds.Watchdog(lambda: family, most):
            child.wait(30)

    assert child.returncode == -signal.SIGKILL
