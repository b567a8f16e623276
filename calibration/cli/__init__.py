"""edge-calibrate: each module here holds one sub-command, called `command`."""

import click

from edge.cli.groups import PackageGroup


@click.group(cls=PackageGroup, package=__name__)
@click.version_option(package_name="edge-capture")
def main() -> None:
    """Bench tools: set up the optics, and train, tune and score the models."""
