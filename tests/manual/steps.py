"""The commands that a page of the manual shows."""

import re

from tests.support import processes


def blocks(page, heading):
    """Each console block under that heading, as a list of its commands."""
    text = (processes.PROJECT_ROOT / "doc" / "source" / f"{page}.rst").read_text()
    _, *parts = re.split(r"^(.+)\n=+\n", text, flags=re.MULTILINE)
    section = dict(zip(parts[::2], parts[1::2], strict=True))[heading]
    found = re.findall(r"code-block:: console\n\n((?:   .*\n)+)", section)
    return [re.findall(r"^   [#$] (.*)", block, re.MULTILINE) for block in found]


def run(commands, **options):
    assert commands
    return processes.run("bash", "-ec", "\n".join(commands), **options)


def with_mariadb(server, commands):
    """The client programs then reach a private server."""
    options = f"--no-defaults --user=root --socket={server.directory / 'socket'}"
    return [re.sub(r"^mariadb\S*", rf"\g<0> {options}", each) for each in commands]
