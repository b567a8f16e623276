"""edge-calibrate: each module here holds one sub-command, called `command`."""

import importlib
import pkgutil

import click

from edge.cli.failures import PlainGroup


class _ModuleGroup(PlainGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=_ModuleGroup)
@click.version_option(package_name="edge-capture")
def main() -> None:
    """Bench tools: set up the optics, and train, tune and score the models."""
