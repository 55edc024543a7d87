"""A ping that runs while something is changed."""

import contextlib
import re
import signal
import subprocess
import tempfile

from tests.support import processes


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
            finally:
                ping.send_signal(signal.SIGINT)
        output.seek(0)
        lines = output.read()
    answered = [int(each) for each in re.findall(r"icmp_seq=(\d+) ttl", lines)]
    print(f"{len(answered)} echoes from {address}.")
    assert answered == list(range(1, len(answered) + 1))
    # The last echo may be on its way when the ping ends.
    assert 20 < len(answered) >= int(re.search(r"(\d+) packets transmitted", lines)[1]) - 1
