"""What the `openstack` command asks of a plug-in. It gives the commands under `openstack vif`."""

import argparse
from typing import Any

from ironic_vif.client import clouds
from ironic_vif.client.api import Api

API_NAME = "ironic_vif"
API_VERSION_OPTION = "os_ironic_vif_api_version"
DEFAULT_API_VERSION = "1"
API_VERSIONS = {"1": "ironic_vif.client.api.Api"}


def make_client(clients: Any) -> Api:
    return clouds.of_region(clients.sdk_connection.config, None)


def build_option_parser(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    return parser
