"""Open vSwitch's daemons, with all their files in a directory of their own."""

import pathlib

from tests.support import processes

SCHEMAS = pathlib.Path("/usr/share")


def environment(directory):
    """Keeps the programs of Open vSwitch and OVN away from the machine's own daemons."""
    kinds = ("RUNDIR", "DBDIR", "LOGDIR", "SYSCONFDIR")
    return {f"{project}_{kind}": str(directory) for project in ("OVS", "OVN") for kind in kinds}


class Daemons(processes.Managed):
    """``prefix`` is put before each daemon's command, to run it in a namespace."""

    def __init__(self, prefix=()):
        super().__init__()
        self.directory = self.own_directory()
        self.env = environment(self.directory)
        self._prefix = prefix

    def launch(self, name, program, *arguments):
        argv = [*self._prefix, processes.system_command(program), *arguments]
        return self.own_process(processes.Process(name, argv, self.directory, self.env))

    def serve_database(self, name, schema):
        """Return the address of a new, empty database."""
        file, socket = self.directory / f"{name}.db", self.directory / f"{name}.sock"
        processes.run(processes.system_command("ovsdb-tool"), "create", file, SCHEMAS / schema)
        self.database = self.launch(name, "ovsdb-server", file, f"--remote=punix:{socket}")
        self.database.wait_until(socket.exists)
        return f"unix:{socket}"


class OpenVSwitch(Daemons):
    """One switch daemon, with ``options``, and its database at ``address``."""

    def __init__(self, prefix=(), options=()):
        super().__init__(prefix)
        self.address = None
        self._options = options

    def start(self):
        self.address = self.serve_database("db", "openvswitch/vswitch.ovsschema")
        self.vsctl("--no-wait", "init")
        options = ("--pidfile", "--disable-system", *self._options)
        self.daemon = self.launch("switch", "ovs-vswitchd", *options)
        return self

    def vsctl(self, *arguments):
        return processes.run("ovs-vsctl", "--timeout=60", *arguments, env=self.env).strip()

    def appctl(self, *arguments):
        return processes.run("ovs-appctl", *arguments, env=self.env)

    def add_bridge(self, name):
        # The userspace datapath needs no kernel module.
        self.vsctl("add-br", name, "--", "set", "bridge", name, "datapath_type=netdev")
