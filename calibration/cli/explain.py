"""edge-calibrate explain"""

import json
import re
from pathlib import Path

import click

from calibration.cli._shared import json_option, model_option, prepare_plot, progress_bars, seed_option
from edge.cli.survey._shared import data_folder, printable
from edge.errors import UsageError


@click.command()
@click.argument("photo", required=False, type=click.Path(path_type=Path))
@click.option("--frame", "frame_id", metavar="ID", help="A logged frame, in place of PHOTO.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="The data folder that holds the frame. Default: as for edge-capture.",
)
@click.option("--tile", metavar="ROW,COLUMN", help="From 0,0 at the top left. Default: the most cracked.")
@click.option(
    "--out",
    default="explanation.png",
    show_default=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to draw it: .png, .svg or .pdf.",
)
@click.option("--samples", default=200, show_default=True, type=click.IntRange(60, 10_000), help="For LIME.")
@model_option
@seed_option
@json_option
def command(
    photo: Path | None,
    frame_id: str | None,
    data: Path | None,
    tile: str | None,
    out: Path,
    samples: int,
    model_dir: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Draw Grad-CAM++ and LIME beside a tile, and check them by hiding what they point to.

    \b
    edge-calibrate explain DSC001.jpg
    edge-calibrate explain --data edge-data --frame 31ea143b0052e30432ce --tile 3,12
    """
    if (photo is None) == (frame_id is None):
        raise UsageError("give either a photograph, or a logged frame with --frame")
    if photo and photo.exists() and out.exists() and out.samefile(photo):
        raise UsageError(f"--out {out} would overwrite the photograph")
    chosen = _parse_tile(tile) if tile is not None else None
    prepare_plot("--out", out)

    from calibration.explain import tiles
    from calibration.explain.explanation import NAMES, explain
    from calibration.explain.figure import draw_explanation
    from edge.pictures import read_frame
    from edge.vision.model_folder import Model

    model = Model.load(model_dir)
    frame, record = (
        (read_frame(photo), None) if photo else tiles.logged_frame(data_folder(data, None), str(frame_id))
    )
    tiles.check_explainable(frame)
    if record and record["model"] != model.id:
        click.echo(f"This frame was logged by {printable(record['model'])}; explaining {model.id}.", err=True)
    row, column = chosen or tiles.most_cracked_tile(model, frame.grey, record)
    window = tiles.window_of((row, column), frame.grey.shape)
    with progress_bars() as bars:
        task = bars.add_task("LIME", total=samples)
        subject = tiles.subject_of(model, frame.grey, window)
        explanation = explain(subject, samples, seed, lambda: bars.advance(task))
    source = record["source"] if record else frame.source
    title = printable(f"{Path(source).name}, tile {row},{column}, by {model.id}")
    draw_explanation(frame.grey, window, explanation, title, out)

    if as_json:
        facts = {"source": source, "frame": frame_id, "tile": [row, column], "model": model.id}
        click.echo(json.dumps(facts | explanation.as_record() | {"figure": str(out)}))
        return
    below = " (not cracked)" * (explanation.score < model.manifest.threshold)
    click.echo(f"{title}: crack score {explanation.score:.2f}{below}")
    for key, heat in explanation.heats.items():
        scores = (
            f"{heat.score_hidden:.2f} with its region hidden, {heat.score_random_hidden:.2f} with random ones"
        )
        click.echo(f"  {NAMES[key]}: {scores}")
    click.echo(f"Figure: {out}")


def _parse_tile(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,6})\s*[, ]\s*(\d{1,6})\s*", text)):
        raise UsageError(f"--tile {text!r}: give a row and a column, such as 3,12")
    return int(match[1]), int(match[2])
