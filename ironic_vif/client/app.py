"""The `ironic-vif` client: the plug-in's commands, without `openstack vif` before them."""

import argparse
import functools
import gc
import logging
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import Any

from cliff import app, commandmanager

from ironic_vif.client import clouds
from ironic_vif.client.api import Api

COMMANDS = "openstack.ironic_vif.v1"


class _Clients:
    """Stands where `openstack` has its client manager."""

    def __init__(self, owner: app.App) -> None:
        self._owner = owner

    @functools.cached_property
    def ironic_vif(self) -> Api:
        return clouds.service(self._owner.options.os_cloud, self._owner.options.url)

    @functools.cached_property
    def sdk_connection(self) -> Any:
        return clouds.connection(self._owner.options.os_cloud)


class App(app.App):
    def __init__(self) -> None:
        package = metadata.distribution("ironic-vif")
        commands = commandmanager.CommandManager()
        for entry in package.entry_points.select(group=COMMANDS):
            # Unlike add_command, this imports a command only when it is run.
            commands.commands[entry.name.removeprefix("vif_").replace("_", " ")] = entry
        super().__init__(
            "Attach VIFs to bare-metal NICs. `ironic-vif serve` runs the service; "
            "the other commands are its client.",
            package.version,
            commands,
            deferred_help=True,
        )
        self.client_manager = _Clients(self)

    def build_option_parser(self, *args: Any, **kwargs: Any) -> Any:
        parser: argparse.ArgumentParser = super().build_option_parser(*args, **kwargs)
        parser.add_argument("--os-cloud", metavar="NAME", help="cloud in clouds.yaml (OS_CLOUD)")
        parser.add_argument("--url", help=f"the service's URL; with no cloud, {clouds.LOCAL}")
        return parser

    def initialize_app(self, argv: list[str]) -> None:
        if not self.options.debug:
            for noisy in ("keystoneauth", "openstack", "urllib3"):
                logging.getLogger(noisy).setLevel(logging.ERROR)

    def interact(self) -> None:
        self.run(["--help"])


def main(argv: Sequence[str]) -> int:
    # A fleet's rows live until the end, and the collector would go through them again and again.
    gc.set_threshold(200_000)
    # A name that the locale cannot spell must not end a command.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    return App().run(list(argv))
