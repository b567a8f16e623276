"""A test of each configured part."""

from edge.cli.terminal import Terminal
from edge.config import Config
from edge.daemon.checks import Checks


def run(config: Config, terminal: Terminal) -> bool:
    for result in Checks(config).run():
        terminal.check(result)
    return not terminal.failures
