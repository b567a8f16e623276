"""Small walls with known cracks, and surveys of them."""

import json

import numpy as np

from benchmarks.known_survey import Shot, log_shots, traces_in_view
from edge.records.scale import Scale
from edge.synthetic.cracks import DrawnCrack, grow_crack, paint_crack
from edge.synthetic.survey import Shake, aim, fresh_concrete, photograph
from tests.scripted import edge_survey

FRAME_PX = (320, 240)
MM_PER_PX = 0.1
GENTLE = Shake(tilt_deg=5, roll_deg=3, zoom=0.04, blur_px=0.8, noise=2)
STEADY = Shake(tilt_deg=0, roll_deg=0, zoom=0, blur_px=0.8, noise=2)


def crack(x, y, length_px, heading_rad=0.0, width_px=4):
    rng = np.random.default_rng([x, y])
    return grow_crack(rng, np.float32([x, y]), heading_rad, length_px, width_px, 0.04, width_spread=0.02)


def beside(other, right_px, down_px):
    return DrawnCrack(other.path_px + np.float32([right_px, down_px]), other.widths_px)


def row(count, y=150, step_px=110):
    return [(190 + step_px * number, y) for number in range(count)]


class Wall:
    def __init__(self, *cracks, seed=0, size_px=(900, 600), dress=lambda grey: grey):
        self.rng, self.cracks = np.random.default_rng(seed), cracks
        self.grey = paint_crack(dress(fresh_concrete(self.rng, *size_px)), *cracks)

    def shot(self, centre_px, shake=GENTLE, *, found=None, turn=None, scale="given", **details):
        """`found` are the cracks that the detector reports, if not those that are there."""
        homography = aim(self.rng, centre_px, FRAME_PX, shake) @ (np.eye(3) if turn is None else turn)
        grey = photograph(self.rng, self.grey, homography, FRAME_PX, shake)
        traces = traces_in_view(self.cracks if found is None else found, homography, FRAME_PX)
        details["scale"] = Scale(scale, MM_PER_PX) if isinstance(scale, str) else scale
        return Shot(grey, traces, details=details)

    def shots(self, centres_px, *arguments, **options):
        return [self.shot(centre_px, *arguments, **options) for centre_px in centres_px]


def merge(data, shots=()):
    """Logs these, and returns the survey's surfaces."""
    log_shots(data, shots, "wall")
    outcome = edge_survey("merge", "--data", data, "--survey", "wall", "--json")
    assert outcome.exit_code == 0, outcome.output
    return json.loads(outcome.stdout)["surfaces"]


def lengths_mm(cracks):
    return sorted(
        each["length_mm"] if isinstance(each, dict) else each.length_px * MM_PER_PX for each in cracks
    )


def frame_counts(surfaces):
    return sorted(len(surface["frames"]) for surface in surfaces)
