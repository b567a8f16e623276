"""edge-survey export"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.start_up import quick_imports
from edge.cli.survey._shared import config_option, data_option, folder_and_tables, printable

if TYPE_CHECKING:
    from sqlite_utils import Database

FORMATS = ("csv", "frames-csv", "xlsx", "geojson", "frames-geojson", "dxf", "coco")


@click.command()
@data_option
@config_option
@click.option("--survey", help="Default: every survey in the log.")
@click.option("--element", help="Only this element: a subfolder of the photographs.")
@click.option("--format", "kind", required=True, type=click.Choice(FORMATS, case_sensitive=False))
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The file to write."
)
@click.option("--decimal-comma", is_flag=True, help="Write CSV as 0,3;0,4, for an Excel that expects that.")
def command(
    data: Path | None,
    config_file: Path | None,
    survey: str | None,
    element: str | None,
    kind: str,
    out: Path,
    decimal_comma: bool,
) -> None:
    """Write cracks or frames for a spreadsheet, GIS, CAD or labelling tool.

    \b
      edge-survey export --format csv --out cracks.csv
      edge-survey export --survey pier-4 --format dxf --out pier-4.dxf
    """
    with quick_imports():
        from edge.store.log import Log
        from edge.survey.exports import WRITERS
        from edge.survey.exports.job import Job
        from edge.survey.grades import Grades
        from edge.survey.output import replacing

        folder, tables = folder_and_tables(data, config_file)

    def export(db: "Database") -> list[str]:
        job = Job.of(db, survey, element, decimal_comma, Grades(tables))
        with replacing(out, folder) as file:
            WRITERS[kind](job, file)
        return job.remarks

    with Log(folder, read_only=True) as log:
        remarks = log.read(export)
    for line in (f"Wrote {out}.", *remarks):
        click.echo(printable(line), err=True)
