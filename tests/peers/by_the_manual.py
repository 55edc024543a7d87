"""A deployment made by the commands of deployment.rst, from the shipped files.

Three things differ, so that the machine stays as it was. Its paths lie in a temporary directory.
No user is added, and in place of systemd each unit's ExecStart is run. uv stands in for pip.
"""

import configparser
import os
import re
import shlex
import shutil
import sys

from tests.api.test_server import write_certificate
from tests.manual import steps
from tests.support import http, private_servers, processes
from tests.support.cli import Cli
from tests.support.lab import Lab

PAGE = "deployment"
PASSWORD = "a-test-password"


def login(credentials, *, system=False):
    env = {f"OS_{key.upper()}": value for key, value in credentials.items()}
    if system:
        env = {key: value for key, value in env.items() if "PROJECT" not in key}
    return {**env, "OS_SYSTEM_SCOPE": "all"} if system else env


class Site(processes.Managed):
    """The servers, and the service's user in Keystone."""

    def __init__(self, keystone, neutron, clients):
        super().__init__()
        self.keystone, self.neutron, self._clients = keystone, neutron, clients
        self.port = processes.free_port()
        self.url = f"https://localhost:{self.port}"

    def start(self):
        self.certificate = self.own_directory() / "tls.pem"
        write_certificate(self.certificate)
        http.trust(self.certificate)
        self.broker = private_servers.RabbitMQ()
        self.resources.callback(self.broker.close)
        self.broker.start(wait=False)
        self.database = self.resources.enter_context(private_servers.MariaDB())
        self.resources.callback(self.keystone.unregister, "baremetal-vif")
        (register,) = steps.blocks(PAGE, "Register the service")
        self.openstack(*register)
        self.broker.start()
        return self

    def filled_in(self, text):
        for shown, real in {
            "PASSWORD": PASSWORD,
            "https://ironic-vif.example.com:6385": self.url,
            "https://keystone.example.com": self.keystone.url,
            "db.example.com": f"127.0.0.1:{self.database.port}",
            "mq1.example.com:5672": f"127.0.0.1:{self.broker.port}",
            "mq2.example.com:5672": f"127.0.0.1:{self.broker.port}",
            "0.0.0.0": "127.0.0.1",
        }.items():
            text = text.replace(shown, real)
        assert "example.com" not in text
        return text

    def openstack(self, *commands):
        env = {**login(self.keystone.admin), "PATH": f"{self._clients}:{os.environ['PATH']}"}
        steps.run([self.filled_in(each) for each in commands], env=env)

    def rabbitmqctl(self, *commands):
        steps.run([self.filled_in(each) for each in commands], env=self.broker.control_env)

    def mariadb(self, *commands):
        commands = steps.with_mariadb(self.database, map(self.filled_in, commands))
        steps.run(commands, cwd=self.database.directory)


class Deployment(processes.Managed):
    """Of the source in ``clone``, on an empty database and virtual host.

    ``options`` are laid over the file's.
    """

    def __init__(self, site, clone, options=None, env=None):
        super().__init__()
        self._site, self._clone, self._options, self._env = site, clone, options, env
        self.root = self.own_directory()
        self.config_file = self.root / "etc/ironic-vif/ironic-vif.conf"
        self.metrics_url = f"http://127.0.0.1:{processes.free_port()}"
        self.units = {}

    def start(self):
        site, keystone = self._site, self._site.keystone
        site.mariadb(
            'mariadb -e "DROP DATABASE IF EXISTS ironic_vif"',
            *steps.blocks(PAGE, "Create the database")[0],
        )
        site.rabbitmqctl(*steps.blocks(PAGE, "Create the virtual host")[0])
        # Queues outlive their processes, and another release may declare them differently.
        removals = (f"rabbitmqctl delete_{kind} ironic-vif" for kind in ("vhost", "user"))
        self.resources.callback(site.rabbitmqctl, *removals)
        (self.root / "etc/systemd/system").mkdir(parents=True)
        self.follow("Install it", self._clone)
        self._filled_in = self._rooted(site.filled_in(self.config_file.read_text()))
        self.configure()
        for name in ("tls.crt", "tls.key"):
            shutil.copy(site.certificate, self.config_file.with_name(name))
        self.api = keystone.client(site.url, keystone.admin, system=True)
        self.lab = Lab(self.api, site.neutron)
        self.cli = Cli(None)
        self.cli.env = {**login(keystone.admin, system=True), "OS_CACERT": str(site.certificate)}
        self.output = self.follow("Start it", self._clone)
        return self

    def configure(self, changes=None):
        """Write the filled-in file, with these changes."""
        ports = {
            "api": {"port": self._site.port},
            "conductor": {"metrics_port": self.metrics_url.rpartition(":")[2]},
        }
        file = configparser.RawConfigParser(default_section="-")
        file.read_string(self._filled_in)
        file.remove_section("-")
        given = {name: dict(file[name]) for name in file.sections()}
        merged = processes.merge_config(given, ports, self._options, changes)
        processes.write_config(self.config_file, merged)

    def follow(self, heading, clone):
        """Run that section's commands, and return what they print."""
        (commands,) = steps.blocks(PAGE, heading)
        output = ""
        for command in map(self._rooted, commands):
            program, *words = shlex.split(command)
            if program == "systemctl":
                self.systemctl(*words)
            elif program != "useradd":
                command = command.replace(" -g ironic-vif", "").replace(
                    "python3 ", f"{sys.executable} "
                )
                command = re.sub(
                    r"(\S+)/bin/pip install",
                    rf"{processes.command('uv')} pip install --reinstall-package ironic-vif -p \1",
                    command,
                )
                output += steps.run([f"{command} 2>&1"], cwd=clone, env=self._env)
        return output

    def systemctl(self, verb, *words):
        units = [self._unit(word) for word in words if not word.startswith("-")]
        for unit in units if verb in ("stop", "restart") else ():
            unit.stop()
        for unit in units if verb != "stop" else ():
            unit.start()

    def wait_until(self, ready):
        for unit in self.units.values():
            unit.wait_until(ready)

    def is_healthy(self):
        return self.api.get("/healthcheck").status == 200

    def log(self):
        return "".join(unit.log() for unit in self.units.values())

    def _unit(self, name):
        if name not in self.units:
            text = (self.root / f"etc/systemd/system/{name}.service").read_text()
            argv = shlex.split(self._rooted(re.search(r"^ExecStart=(.*)", text, re.MULTILINE)[1]))
            self.units[name] = processes.Process(name, argv, self.root, self._env)
            self.resources.callback(self.units[name].kill)
        return self.units[name]

    def _rooted(self, text):
        return re.sub(r"(?<![\w./])/(etc|opt)/", rf"{self.root}\g<0>", text)
