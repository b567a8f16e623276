import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.records.tiles import Quality, Tiles, grid_shape, tile_areas_px, tile_sums


def tiles_of(height_px, width_px, *, cracked=(), ignored=(), **faults):
    def grid(places):
        flags = np.zeros(grid_shape(height_px, width_px), bool)
        flags.flat[list(places)] = True
        return flags

    reasons = np.select([grid(()), *map(grid, faults.values())], ["", *faults], "")
    return Tiles(
        grid(cracked), grid(ignored), Quality(np.full(reasons.shape, 31.26), reasons), height_px, width_px
    )


def test_a_crack_is_marked_however_poor_its_tile_and_only_unjudged_tiles_are_counted():
    tiles = tiles_of(448, 672, cracked=[0], ignored=[1], dark=[0, 1, 2], motion=[3, 4])
    record = json.loads(json.dumps(tiles.as_record()))
    assert record["rows"] == ["#-?", "??."]
    assert list(record["unjudged"].items()) == [("motion", 2), ("dark", 1)]
    assert record["brisque"] == [[31.3] * 3] * 2
    assert (tiles.verdict, tiles.coverage) == ("cracked", 0.4)


def test_coverage_goes_by_area_so_a_sliver_counts_for_little():
    assert tiles_of(224, 227, dark=[1]).verdict == "clear"
    assert tiles_of(224, 227, dark=[0]).verdict == "incomplete"


def test_clear_needs_95_percent():
    assert tiles_of(224, 224 * 20, glare=[0]).verdict == "clear"
    assert tiles_of(224, 224 * 20 - 1, glare=[0]).verdict == "incomplete"


def test_a_frame_that_is_all_ignored_is_not_clear():
    assert tiles_of(224, 224, ignored=[0]).verdict == "incomplete"


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 900), st.integers(1, 900))
def test_tiles_share_out_every_pixel_once(height_px, width_px):
    areas_px = tile_areas_px(height_px, width_px)
    assert areas_px.shape == grid_shape(height_px, width_px)
    assert areas_px.sum() == height_px * width_px
    assert (tile_sums(np.ones((height_px, width_px), bool)) == areas_px).all()
