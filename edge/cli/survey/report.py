"""edge-survey report"""

from pathlib import Path

import click

from edge.cli.survey._shared import config_option, config_with, data_option, printable
from edge.errors import UsageError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@data_option
@config_option
@click.option("--survey", help="Default: every survey in the log, one after another.")
@click.option("--out", required=True, type=_FILE, metavar="FILE.html", help="The file to write.")
@click.option("--client", metavar="NAME", help="Whom the report is for.")
@click.option("--inspector", metavar="NAME", help="Who signs it.")
@click.option("--logo", type=_FILE, help="A PNG, JPEG or SVG for the first page.")
@click.option(
    "--close-ups",
    default=200,
    show_default=True,
    type=click.IntRange(0, 2000),
    metavar="N",
    help="How many of the worst cracks get pictures.",
)
def command(
    data: Path | None,
    config_file: Path | None,
    survey: str | None,
    out: Path,
    client: str | None,
    inspector: str | None,
    logo: Path | None,
    close_ups: int,
) -> None:
    """Write a report as one HTML file, which a browser prints to PDF.

    \b
      edge-survey report --survey pier-4 --client "County Roads" --logo logo.png --out pier-4.html
    """
    from edge.store.log import Log
    from edge.survey.grades import Grades
    from edge.survey.report import Options, write_report
    from edge.survey.report.logo import read_logo

    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(
            f"the report is HTML, so {out} must end in .html; for a PDF, print it from a browser"
        )
    config = config_with(config_file, {"data": data})
    options = Options(
        client, inspector, read_logo(logo) if logo else None, close_ups, Grades(config.severity.known)
    )
    with Log(config.data, read_only=True) as log:
        remarks = log.read(write_report, log.folder, survey, options, out)
    for line in (f"Wrote {out}. For a PDF, print it from a browser.", *remarks):
        click.echo(printable(line), err=True)
