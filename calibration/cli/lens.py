"""edge-calibrate lens"""

import json
from pathlib import Path

import click

from calibration.cli._shared import json_option

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("pictures", nargs=-1, type=click.Path(path_type=Path))
@click.option("--board", type=_FILE, help="Write the board to print, as a .pdf or .png.")
@click.option("--out", default="lens.json", type=_FILE, show_default=True, help="The calibration.")
@json_option
def command(pictures: tuple[Path, ...], board: Path | None, out: Path, as_json: bool) -> None:
    """Print a ChArUco board, and calibrate the rig's lens from pictures of it.

    \b
    edge-calibrate lens --board board.pdf
    edge-calibrate lens board-pictures/ --out lens.json
    """
    if not (pictures or board):
        raise click.UsageError("give --board FILE to get the board, then PICTURES of it")

    from calibration.lens import calibrate, find_boards, print_board
    from edge.pictures import read_frame
    from edge.pictures.folders import every_photograph

    if board:
        print_board(board)
        click.echo(f"Wrote {board}. Photograph it a dozen times: tilted, and in every corner.", err=as_json)
    if not pictures:
        return
    sightings = find_boards(map(read_frame, every_photograph(pictures)))
    for source in sightings.unusable:
        click.echo(f"{source}: too little of the board shows; left out", err=True)
    lens = calibrate(sightings)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(lens, indent=2) + "\n", encoding="utf-8")
    summary = (
        f"Focal length {lens['focal_px']:.0f} px from {lens['pictures']} pictures, which fit to "
        f"{lens['error_px']:.2f} px. Wrote {out}: name it as optics.lens_file in the config."
    )
    click.echo(json.dumps(lens) if as_json else summary)
