"""edge-calibrate widths"""

import json
from pathlib import Path

import click

from calibration.cli._shared import json_option
from edge.records.counts import counted


@click.command()
@click.argument("profiles", type=click.Path(path_type=Path))
@json_option
def command(profiles: Path, as_json: bool) -> None:
    """Score width measurement against gauge readings.

    PROFILES is a CSV with the columns width_mm, mm_per_px, grey_levels (across the crack, one a pixel,
    with spaces between) and, optionally, site.
    """
    from calibration.widths import read_profiles, score_profiles

    scores = score_profiles(read_profiles(profiles))
    if as_json:
        click.echo(json.dumps(scores))
        return
    for name, score in [("All", scores), *scores["sites"].items()]:
        click.echo(
            f"{name}: mae_mm {score['mae_mm']:.4f}, bias {score['bias_mm']:+.4f} mm, "
            f"{score['covered']:.0%} of {counted(score['profiles'], 'profile')} within the stated uncertainty"
        )
