"""A line-scan camera's strip, longer than a JPEG can be."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser import CHROMIUM, chromium, viewer
from tests.scripted import log_frames
from tests.viewer.desk import frame_of, photo


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: apt install chromium")
def test_a_strip_is_shown_reduced_and_keeps_its_shape(tmp_path):
    log_frames(tmp_path, [frame_of(np.tile(photo(1).grey[:200, :40], (350, 1)), "strip.png")])
    with viewer(tmp_path) as (url, _), chromium() as browser:
        page = browser.new_page()
        page.goto(f"{url}#/frames?survey=pier")
        picture = page.locator(".stage img")
        expect(picture).to_have_attribute("style", re.compile("scale"), timeout=60_000)
        assert picture.evaluate("(image) => image.naturalHeight") == 65_500
        box = picture.bounding_box()
    assert box["height"] / box["width"] == pytest.approx(70_000 / 40, rel=0.01)
