import json
import signal

import cv2
import numpy as np
import pytest

from edge.synthetic.scene import draw_scene
from tests.broker import until


def photograph(path, seed=1, cracks=1, shape=(672, 448)):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, draw_scene(seed, *shape, cracks).grey)[1])
    return path


def test_a_folder_is_analysed_in_order_and_a_bad_file_costs_one_line(rig):
    site = rig.folder / "pier-4"
    photograph(site / "a.jpg")
    photograph(site / "deck/c.PNG", seed=2, cracks=0)
    (site / "b.jpg").write_bytes((site / "a.jpg").read_bytes()[:9000])
    (site / "notes.txt").touch()

    result = rig.run(site, rig.folder / "absent.jpg", "--json")

    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(record["survey"], record["verdict"]) for record in records] == [
        ("pier-4", "cracked"),
        ("pier-4", "clear"),
    ]
    assert result.exit_code == 1
    truncated, absent = [line for line in result.stderr.splitlines() if line.startswith("Error")]
    assert "b.jpg: the picture is truncated" in truncated
    assert "absent.jpg: No such file" in absent
    assert "Passed over 1 file" in result.stderr
    assert "1 cracked, 1 clear, 0 incomplete, 2 failed" in result.stderr
    assert result.stderr.count("No scale") == 1
    assert rig.count("frames") == 2


def test_saved_pictures_fit_the_frame_keep_namesakes_apart_and_are_not_read_back(rig):
    site = rig.folder / "site"
    photograph(site / "north/a.jpg")
    photograph(site / "south/a.jpg", seed=2, cracks=0)

    cracked, clear = rig.records(site, "--save", site / "out", "--data", site / "data")

    mask, overlay = cv2.imread(cracked["saved"]["mask"], 0), cv2.imread(cracked["saved"]["overlay"])
    assert mask.shape == overlay.shape[:2] == (448, 672)
    assert (mask == 255).mean() == pytest.approx(cracked["crack_share"], abs=1e-4)
    assert ((overlay[:, :, 2] > 200) & (overlay[:, :, 1] < 80)).sum() > 500
    assert not cv2.imread(clear["saved"]["mask"]).any()
    assert rig.records(site, "--save", site / "out", "--data", site / "data") == [cracked, clear]


def test_a_strip_longer_than_a_jpeg_can_be_gets_a_reduced_overlay(rig):
    cv2.imwrite(str(rig.folder / "strip.png"), np.tile(draw_scene(1, 1000, 224, 0).grey[:40], (1, 70)))

    (record,) = rig.records(rig.folder / "strip.png", "--save", rig.folder / "out")

    assert cv2.imread(record["saved"]["mask"], 0).shape == (40, 70_000)
    assert cv2.imread(record["saved"]["overlay"], 0).shape == (37, 65_500)


def test_unjudged_tiles_are_marked_in_the_overlay_and_explained_in_the_terminal(rig):
    grey = draw_scene(1, 896, 448, 0).grey
    grey[:, 448:] //= 40
    cv2.imwrite(str(rig.folder / "[red]\x1b[2J.png"), grey)

    result = rig.run(rig.folder, "--save", rig.folder / "out")

    assert "[red]\\x1b[2J.png: incomplete, only 50% of the frame judged" in result.stdout
    assert "4 tiles not judged, too dark: add light" in result.stdout
    overlay = cv2.imread(str(next((rig.folder / "out").glob("*overlay*")))).astype(int)
    amber = overlay[:, :, 2] - overlay[:, :, 0]
    assert np.median(amber[:, :448]) == 0
    assert np.median(amber[:, 448:]) > 50


def test_a_picture_smaller_than_a_tile_gets_a_result(rig):
    for side_px in (1, 30, 150):
        cv2.imwrite(str(rig.folder / f"{side_px}.png"), draw_scene(1, 224, 224, 0).grey[:side_px, :side_px])
    records = rig.records(rig.folder, "--save", rig.folder / "out")
    assert [record["tiles"]["rows"] for record in records] == [["?"], ["."], ["?"]]


def test_a_flags_scale_outranks_the_files(rig):
    rig.configure("[scale]", "distance_mm = 300")
    path = photograph(rig.folder / "a.jpg")
    (record,) = rig.records(path, "--mm-per-px", 0.1)
    assert (record["mm_per_px"], record["scale_source"]) == (0.1, "given")
    printed = rig.run(path, "--mm-per-px", 0.1).stdout
    assert "(already in the log): cracked" in printed
    assert f"{record['cracks'][0]['length_mm']:.0f} mm long" in printed


def test_a_batch_is_taken_up_again_after_ctrl_c(rig):
    for seed in range(6):
        photograph(rig.folder / f"site/{seed}.jpg", seed, cracks=0)
    rig.records(rig.folder / "site/0.jpg")
    with rig.log_locked():  # so that the batch cannot end first
        process = rig.start(rig.folder / "site")
        until(lambda: rig.printed)
        process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert "Interrupted" in rig.said
    assert "Traceback" not in rig.said

    records = rig.records(rig.folder / "site")

    assert records[: len(rig.printed)] == rig.printed
    assert (len(records), rig.count("frames"), rig.count("pending")) == (6, 6, 0)


def test_results_reach_the_broker(rig, broker):
    listener = broker.listen()
    (record,) = rig.records(photograph(rig.folder / "a.jpg"), "--mqtt", broker.url, "--device", "rig-1")
    assert listener.wait_for("map")[0]["frame"] == record["frame"]
