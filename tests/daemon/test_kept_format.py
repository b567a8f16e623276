import numpy as np

from benchmarks.kept_format import width_changes
from edge.config.rig import CameraSettings


def test_widths_survive_the_format_that_frames_are_kept_in():
    quality = CameraSettings().jpeg_quality
    changes_px, _ = width_changes(12, [quality])[f"JPEG {quality}"]
    assert np.median(np.abs(changes_px)) < 0.1
