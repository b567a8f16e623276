"""A command whose sub-commands are the modules of a package, imported only when needed."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from edge.cli.failures import PlainGroup


class PackageGroup(PlainGroup):
    """Each module of `package` holds one `command`, unless its name begins with an underscore."""

    def __init__(self, *args: Any, package: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(import_module(self._package).__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{self._package}.{cmd_name.replace('-', '_')}").command
        return command
