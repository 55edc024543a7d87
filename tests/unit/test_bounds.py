import resource
import signal
import subprocess

import psutil
import pytest

from ironic_vif.httpd import server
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


@pytest.mark.parametrize(
    ("given", "taken"),
    [((1024, 4096), 4096), ((1024, 2**30), 65536), ((100_000, 2**30), 100_000)],
)
def test_the_server_raises_its_limit_on_open_files_only_so_far(given, taken, monkeypatch):
    limits = {resource.RLIMIT_NOFILE: given}
    monkeypatch.setattr(resource, "getrlimit", limits.get)
    monkeypatch.setattr(resource, "setrlimit", limits.__setitem__)

    server._allow_many_connections()

    assert limits == {resource.RLIMIT_NOFILE: (taken, given[1])}
