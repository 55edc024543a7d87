"""The commands that a page of the manual shows."""

import re
import textwrap

from tests.support import processes


def _consoles(page, heading):
    text = (processes.PROJECT_ROOT / "doc" / "source" / f"{page}.rst").read_text()
    if heading:
        _, *parts = re.split(r"^(.+)\n=+\n", text, flags=re.MULTILINE)
        text = dict(zip(parts[::2], parts[1::2], strict=True))[heading]
    return map(textwrap.dedent, re.findall(r"code-block:: console\n\n((?:   .*\n)+)", text))


def blocks(page, heading):
    """Each console block under that heading, as a list of its commands."""
    return [re.findall(r"^[#$] (.*)", block, re.MULTILINE) for block in _consoles(page, heading)]


def session(page, heading=None):
    """Each command with the output that the page shows for it."""
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(_consoles(page, heading)), re.MULTILINE)


def run(commands, **options):
    assert commands
    return processes.run("bash", "-ec", "\n".join(commands), **options)


def with_mariadb(server, commands):
    """The client programs then reach a private server."""
    options = f"--no-defaults --user=root --socket={server.directory / 'socket'}"
    return [re.sub(r"^mariadb\S*", rf"\g<0> {options}", each) for each in commands]
