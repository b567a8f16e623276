"""edge-calibrate marker"""

from pathlib import Path

import click


@click.command()
@click.option(
    "--size-mm",
    default=100.0,
    show_default=True,
    help="The side of the black square.",
)
@click.option(
    "--out",
    default="marker.pdf",
    type=click.Path(dir_okay=False, path_type=Path),
    show_default=True,
    help="A .pdf or .png.",
)
def command(size_mm: float, out: Path) -> None:
    """Write an ArUco marker to print and lay on the surface, for edge-capture --marker-mm."""
    from calibration.printing import print_marker

    print_marker(size_mm, out)
    click.echo(f"Wrote {out}. Print at 100%, cut out, fix flat, and use edge-capture --marker-mm {size_mm:g}")
