"""How all three commands end when something that a user can act on goes wrong."""

from typing import Any

import click

from edge.errors import InputError, UsageError


class PlainCommand(click.Command):
    """A command whose expected failures print one line and set the exit status, without a traceback."""

    def __init__(self, name: str | None, **kwargs: Any) -> None:
        super().__init__(name, context_settings={"help_option_names": ["-h", "--help"]}, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has had enough
        except (InputError, UsageError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)


class PlainGroup(PlainCommand, click.Group):
    """The same, for every sub-command of a group."""
