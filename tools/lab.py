"""Try the service on real switches: ``python -m tools.lab``, as root.

It starts two Open vSwitch switches, three servers and the service, and opens a shell.
Everything is removed when that shell ends.
"""

import contextlib
import os
import pathlib
import shlex
import signal
import subprocess
import sys

from tests.support.service import deployed
from tests.support.switch_nodes import link
from tests.support.wire.fabric import Fabric
from tests.support.wire.servers import Server

WELCOME = """\
The servers s1 and s3 are cabled to leaf1, and s2 to leaf2. Their addresses are 192.0.2.1 to .3.
Each is enrolled, and has the target tenant but no VIF. The page is at {url}/ui. Try:

  ironic-vif attach s1 web-1 --vlan 100
  ironic-vif attach s2 web-2 --vlan 100
  on s1 ping -c1 -w2 192.0.2.2
  ironic-vif switch show leaf1
  ironic-vif detach s2 web-2
  on s1 ping -c1 -w2 192.0.2.2

"on" runs a command on a server or a switch. Leave the shell to remove the lab.
"""


def add_server(lab, server, number):
    server.add_address(f"192.0.2.{number}/24")
    node = lab.node(name=f"s{number}", network_interface="switch")
    lab.port(
        node, address=server.mac, local_link_connection=link(server.switch, server.switch_port)
    )
    lab.set_target(node, "tenant")


def write_on(directory, prefixes):
    """The command that runs another on a host, by the host's name."""
    cases = "".join(
        f'{name}) exec {shlex.join(words)} "$@";;\n' for name, words in prefixes.items()
    )
    usage = f"echo 'usage: on {'|'.join(prefixes)} COMMAND' >&2; exit 2"
    script = directory / "on"
    script.write_text(f'#!/bin/sh\nhost=$1; shift\ncase "$host" in\n{cases}*) {usage};;\nesac\n')
    script.chmod(0o755)


def main():
    if os.geteuid():
        return "The lab makes network namespaces, so it must run as root."
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    with contextlib.ExitStack() as stack:
        fabric = stack.enter_context(Fabric("ovsdb"))
        service = stack.enter_context(deployed(fabric.config, neutron=False))
        prefixes = {
            leaf.name: [*leaf.prefix, "env", f"OVS_RUNDIR={leaf.ovs.directory}"]
            for leaf in fabric.leaves
        }
        for number, (leaf, port) in enumerate([(0, "p1"), (1, "p1"), (0, "p2")], 1):
            server = stack.enter_context(Server(fabric.leaves[leaf], port))
            add_server(service.lab, server, number)
            prefixes[f"s{number}"] = server.prefix
        write_on(service.directory, prefixes)
        print(WELCOME.format(url=service.url), flush=True)
        paths = (service.directory, pathlib.Path(sys.executable).parent, os.environ["PATH"])
        env = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
        env |= {"PATH": ":".join(map(str, paths)), "PS1": "lab# "}
        env |= {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": service.url}
        return subprocess.run(["bash", "--norc"], env=env, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
