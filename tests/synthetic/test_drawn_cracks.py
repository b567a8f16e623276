import numpy as np
import pytest

from edge.synthetic.cracks import DrawnCrack, opening
from edge.synthetic.scene import draw_scene


@pytest.mark.parametrize("width_px", [0.4, 1, 2.5, 7, 30])
@pytest.mark.parametrize("angle_deg", [3, 30, 47, 88])
def test_a_drawn_crack_has_its_stated_width(width_px, angle_deg):
    heading = np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
    path = (40.3 + np.linspace(0, 400, 90)[:, None] * heading).astype(np.float32)
    covered_px = opening((500, 500), [DrawnCrack(path, np.full(90, width_px, np.float32))]).sum() / 255
    round_ends_px = np.pi * width_px**2 / 4
    assert (covered_px - round_ends_px) / 400 == pytest.approx(width_px, rel=0.03)


def test_a_scene_follows_from_its_seed_and_is_dark_along_its_cracks():
    scene, again, other = (draw_scene(seed, 900, 600, 2) for seed in (4, 4, 5))
    assert np.array_equal(scene.grey, again.grey)
    assert not np.array_equal(scene.grey, other.grey)
    for crack in scene.cracks:
        x, y = np.clip(crack.path_px.round().astype(int), 0, (899, 599)).T
        assert np.median(scene.grey[y, x]) < 0.7 * np.median(scene.grey)
