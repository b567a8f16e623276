"""edge-survey view"""

from pathlib import Path

import click

from edge.cli.survey._shared import config_option, config_with, data_option


@click.command()
@data_option
@config_option
@click.option(
    "--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one."
)
@click.option("--open", "open_browser", is_flag=True, help="Open the page in your browser.")
def command(data: Path | None, config_file: Path | None, port: int, open_browser: bool) -> None:
    """Check and review a log in your browser. Runs until stopped.

    It listens on this machine only. To view a rig, start it there through a tunnel:

    \b
    ssh -t -L 8765:127.0.0.1:8765 rig edge-survey view
    """
    from edge.store.log import Log
    from edge.survey.viewer.app import serve

    def on_ready(url: str) -> None:
        click.echo(f"Viewing {config.data} at {url}  (Ctrl-C stops)")
        if open_browser:
            click.launch(url)

    config = config_with(config_file, {"data": data})
    with Log(config.data, read_only=True) as log:
        serve(log, config, port, on_ready)
