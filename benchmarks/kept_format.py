"""What keeping camera frames as JPEG does to their size and to the widths measured in them.

python -m benchmarks.kept_format
"""

from collections import defaultdict

import numpy as np

from edge.pictures import decode_frame
from edge.pictures.jpeg import encode_jpeg
from edge.records.crack import Trace
from edge.synthetic.cracks import grow_crack, paint_crack
from edge.synthetic.scene import draw_concrete
from edge.vision.width import measure_cracks

SIDE_PX = 448
FRAME_PIXELS = 5472 * 3648
AGAIN = "raw, again"  # a second exposure, to compare with what sensor noise alone does


def width_changes(cracks=200, qualities=(75, 85, 92, 97)):
    """By format: each crack's change of width from the raw frame, in pixels, and MB for a whole frame."""
    rng, rows = np.random.default_rng(0), defaultdict(list)
    for _ in range(cracks):
        middle_px, width_px = np.full(2, SIDE_PX / 2, np.float32), np.exp(rng.uniform(0, np.log(12)))
        crack = grow_crack(rng, middle_px, rng.uniform(0, 2 * np.pi), 200, width_px)
        surface = draw_concrete(rng, SIDE_PX, SIDE_PX)
        painted = paint_crack(surface, crack, darkness=rng.uniform(0.4, 0.9), blur_px=rng.uniform(0.7, 1.5))
        raw, again = np.clip(painted + rng.normal(0, 2, (2, *painted.shape)), 0, 255).astype(np.uint8)
        versions = {AGAIN: (again, again.size)}
        for quality in qualities:
            kept = encode_jpeg(raw, quality)
            versions[f"JPEG {quality}"] = decode_frame(kept, "").grey, len(kept)
        traces = [Trace((crack.path_px,), (crack.widths_px + 2,), 1.0)]
        raw_px = measure_cracks(raw, traces, None)[0].width_px
        for name, (grey, size) in versions.items():
            change_px = measure_cracks(grey, traces, None)[0].width_px - raw_px
            rows[name].append((change_px, size / raw.size * FRAME_PIXELS / 1e6))
    return {name: np.transpose(pairs) for name, pairs in rows.items()}


if __name__ == "__main__":
    print("format      MB a frame  mean change  median size  95% within (px)")
    for name, (changes_px, sizes_mb) in width_changes().items():
        median_px, most_px = np.percentile(np.abs(changes_px), [50, 95])
        print(
            f"{name:10} {sizes_mb.mean():11.1f} {changes_px.mean():+12.3f} {median_px:12.3f} {most_px:11.3f}"
        )
