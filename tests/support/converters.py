"""The offline converters of Debian's cloud-init and netplan.

The packages are unpacked and never installed, as they would take over the machine's network.
Their Python needs Debian's python3-yaml, -jinja2, -jsonpatch, -jsonschema, -configobj, -requests,
-oauthlib, -serial, -netifaces, -dbus and -rich.
"""

import json

from tests.support import processes

PACKAGES = ("cloud-init", "netplan.io", "libnetplan0")
PYTHON = "/usr/bin/python3"


class Converters:
    def __init__(self, directory):
        self._root = directory / "root"
        processes.run("apt-get", "download", *PACKAGES, cwd=directory)
        for package in directory.glob("*.deb"):
            processes.run("dpkg", "--extract", package, self._root)

    def cloud_init(self, network_data, nics, output, kind):
        """Write the files of this kind for a machine whose ``nics`` map names to MAC addresses."""
        output.mkdir()
        (output / "network_data.json").write_text(json.dumps(network_data))
        processes.run(
            *(PYTHON, self._root / "usr/bin/cloud-init", "devel", "net-convert"),
            *("--network-data", output / "network_data.json", "--kind", "network_data.json"),
            *("--distro", "debian", "--output-kind", kind, "--directory", output),
            *(f"--mac={name},{mac}" for name, mac in nics.items()),
            env={"PYTHONPATH": str(self._root / "usr/lib/python3/dist-packages")},
        )

    def netplan(self, root):
        """The text of each file that is made for systemd-networkd from ``root``/etc/netplan."""
        (library,) = self._root.glob("usr/lib/*/libnetplan.so.0.0")
        env = {
            "LD_LIBRARY_PATH": str(library.parent),
            # Its Python would look for the library only among the installed ones.
            "LD_PRELOAD": str(library),
            "PYTHONPATH": str(self._root / "usr/share/netplan"),
            "NETPLAN_GENERATE_PATH": str(self._root / "usr/libexec/netplan/generate"),
        }
        script = self._root / "usr/share/netplan/netplan.script"
        processes.run(PYTHON, script, "generate", "--root-dir", root, env=env)
        return {path.name: path.read_text() for path in (root / "run/systemd/network").iterdir()}
