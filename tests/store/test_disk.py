import logging
import subprocess
import sys
from pathlib import Path

import pytest

from edge.errors import InputError
from edge.pipeline import Outcome
from edge.records.health import Health
from tests.scripted import Switches, column, log_frames, open_pipeline, picture
from tests.small_disk import can_mount, fill, on_small_disk


def pictures_kept(data):
    """The pictures that rows name, which must be exactly the files that exist."""
    named = column(data, "SELECT picture FROM frames WHERE picture IS NOT NULL")
    assert sorted(data / name for name in named) == sorted(data.rglob("*.png"))
    return len(named)


def pictures_give_way_in_order(disk):
    steps = [
        (0.5, "ok", True, True),
        (0.15, "low", True, True),
        (0.08, "dropping_clear_pictures", False, True),
        (0.04, "dropping_all_pictures", False, False),
        (0.5, "ok", True, True),
    ]
    with open_pipeline(disk / "data", controls=Switches()) as pipeline:
        for seed, (free_share, level, keeps_clear, keeps_cracked) in enumerate(steps):
            fill(disk, free_share)
            for frame, kept in [(picture(seed), keeps_clear), (picture(seed, crack_px=6), keeps_cracked)]:
                admitted = pipeline.admit(frame, "pier")
                assert isinstance(admitted, Outcome) == (level == "dropping_all_pictures")
                assert bool((pipeline.process_next() or admitted).record["picture"]) == kept, level
            assert pipeline.publish_state(Health(survey="pier")).disk == level
    assert column(disk / "data", "SELECT count(*) FROM frames") == [10]
    assert pictures_kept(disk / "data") == 7


def the_reserve_keeps_the_log_going(disk):
    data = disk / "data"
    with open_pipeline(data, controls=Switches()) as pipeline:
        fill(disk)
        for seed in range(100):
            pipeline.admit(picture(seed, crack_px=6), "pier")
        assert not (data / "log.reserve").exists()
        (disk / "filler").unlink()
        pipeline.process(picture(100), "pier")
        assert (data / "log.reserve").exists()
    fill(disk)
    with open_pipeline(data, controls=Switches()) as pipeline:
        pipeline.admit(picture(101), "pier")
    assert column(data, "SELECT count(*) FROM frames") == [102]
    assert pictures_kept(data) == 1


def a_log_with_no_room_at_all_says_so_and_stays_sound(disk):
    data = disk / "data"
    with open_pipeline(data) as pipeline:
        fill(disk)
        with pytest.raises(InputError, match="disk is full"):
            pipeline.process(picture(1), "pier")
    (disk / "filler").unlink()
    assert log_frames(data, [picture(1)])[0]["sequence"] == 1
    assert column(data, "PRAGMA integrity_check") == ["ok"]


@pytest.mark.parametrize(
    ("scenario", "warnings"),
    [
        (pictures_give_way_in_order, ["is filling", "clear frames are NOT", "NO pictures", "room again"]),
        (the_reserve_keeps_the_log_going, ["using its reserve"]),
        (a_log_with_no_room_at_all_says_so_and_stays_sound, ["NO pictures"]),
    ],
)
def test_on_a_small_disk(tmp_path, scenario, warnings):
    if not can_mount(tmp_path):
        pytest.skip("needs unshare, and user namespaces")
    command = [sys.executable, "-m", "tests.store.test_disk", scenario.__name__, tmp_path]
    run = subprocess.run(
        on_small_disk(tmp_path, 100, command), cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert [warning for warning in warnings if warning not in run.stderr] == []


if __name__ == "__main__":
    logging.basicConfig()
    globals()[sys.argv[1]](Path(sys.argv[2]))
