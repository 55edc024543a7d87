"""A ping that runs while something is changed."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile

from tests.support import processes
from tests.support.http import eventually

_TWENTY_LINES = 1400


@contextlib.contextmanager
def pinging(host, address):
    """Asserts that each echo is answered."""
    argv = [*host.prefix, processes.system_command("ping"), "-n", "-i0.01", address]
    assert host.pings(address)
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(argv, stdout=output) as ping:
            try:
                yield
                assert host.pings(address)
                # Some are on their way when the ping ends. A later answer shows any gap before it.
                written = os.fstat(output.fileno()).st_size
                eventually(lambda: os.fstat(output.fileno()).st_size > written + _TWENTY_LINES)
            finally:
                ping.send_signal(signal.SIGINT)
        output.seek(0)
        lines = output.read()
    answered = [int(each) for each in re.findall(r"icmp_seq=(\d+) ttl", lines)]
    print(f"{len(answered)} echoes from {address}.")
    assert answered == list(range(1, len(answered) + 1))
    assert len(answered) > 20
