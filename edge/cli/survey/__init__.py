"""edge-survey: each module here holds one sub-command, called `command`."""

import logging

import click

from edge.cli.groups import PackageGroup


@click.group(cls=PackageGroup, package=__name__)
@click.version_option(package_name="edge-capture")
def main() -> None:
    """Work with the logs that edge-capture writes."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
