import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.mqtt.thinning import fit
from edge.records.result import RecordShape, to_json
from tests.scripted import log_frames, picture


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return log_frames(tmp_path_factory.mktemp("data"), [picture(1, crack_px=6)])[0]


def with_wandering_cracks(record, count, points, seed):
    random = np.random.default_rng(seed)
    cracks = [
        record["cracks"][0]
        | {
            "id": str(number),
            "max_width_px": float(random.uniform(1, 30)),
            "paths_px": [random.normal(1, 3, (points, 2)).cumsum(axis=0).round(1).tolist()],
            "widths_px": [list(range(points))],  # so that each says which point it belongs to
        }
        for number in range(count)
    ]
    return record | {"cracks": cracks, "crack_count": count}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 40), st.integers(2, 200), st.integers(3000, 40_000))
def test_a_record_fits_says_so_and_keeps_its_widest_cracks(plain, count, points, room_bytes):
    record = with_wandering_cracks(plain, count, points, seed=room_bytes)
    before = to_json(record)
    payload = fit(record, room_bytes)
    RecordShape.model_validate_json(payload)
    sent = json.loads(payload)
    assert len(payload) <= room_bytes
    assert to_json(record) == before
    assert sent["thinned"] == (len(before) > room_bytes)
    widths = sorted(crack["max_width_px"] for crack in record["cracks"])
    assert sorted(crack["max_width_px"] for crack in sent["cracks"]) == widths[-len(sent["cracks"]) :]
    for crack in sent["cracks"]:
        [whole], [path], [indices] = (
            record["cracks"][int(crack["id"])]["paths_px"],
            crack["paths_px"],
            crack["widths_px"],
        )
        assert path == [whole[index] for index in indices]
        assert (indices[0], indices[-1]) == (0, points - 1)


def test_the_widest_crack_is_sent_however_many_branches_it_has(plain):
    [crack] = plain["cracks"]
    mesh = crack | {"paths_px": [[[x, 0], [x, 9]] for x in range(20_000)], "widths_px": [[1, 1]] * 20_000}
    sent = json.loads(fit(plain | {"cracks": [mesh]}, 100_000))
    assert [thinned["length_px"] for thinned in sent["cracks"]] == [crack["length_px"]]


def test_a_record_whose_bare_facts_do_not_fit_is_not_mangled(plain):
    assert fit(plain, 300) is None
