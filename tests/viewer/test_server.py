"""What the viewer serves, and what it refuses."""

import io
import socket
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from edge.pictures import decode_frame
from tests.broker import until
from tests.scripted import column, edge_survey, log_frames
from tests.viewer.desk import Desk, findings, overlapping, photo


@pytest.fixture
def desk(tmp_path):
    sources = {"pier/Deck/a.png": 2, "pier/Deck/b_100%.png": 5, "pier/Pier 1/c.png": 14}
    cracked = [photo(seed, crack_px, source) for seed, (source, crack_px) in enumerate(sources.items())]
    log_frames(tmp_path / "data", [*cracked, photo(8, dark=True), photo(9, scale=None)])
    return Desk(tmp_path / "data")


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ({}, [3, 2, 1]),
        ({"order": "logged", "limit": 2}, [1, 2]),
        ({"element": "Deck"}, [2, 1]),
        ({"severity": "CS3"}, [3]),
        ({"min_width_mm": 0.4}, [3, 2]),
        ({"text": "%"}, [2]),
        ({"text": "f1-"}, [1]),
        ({"text": "' OR 1=1 --"}, []),
        ({"review": "confirmed"}, []),
    ],
)
def test_cracks_are_filtered(desk, query, numbers):
    assert [crack["frame_number"] for crack in desk.get("cracks", survey="pier", **query)] == numbers


def test_frames_are_worst_first_after_review(desk):
    def numbers(**query):
        return [frame["frame_number"] for frame in desk.get("frames", survey="pier", **query)]

    assert numbers() == [3, 2, 1, 4, 5]
    desk.decide(findings(desk.data)[0], "rejected")
    assert numbers() == [2, 1, 4, 3, 5]
    assert (numbers(verdict="clear"), numbers(unscaled="true"), numbers(text="B_")) == ([3, 5], [5], [2])


def test_retakes_say_why(desk):
    [retake] = desk.get("retakes", survey="pier")["rows"]
    assert retake["frame_number"] == 4 and "too dark" in retake["advice"][0]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_change(desk, headers):
    crack = findings(desk.data)[0]
    for path in ("surveys", f"picture?id={crack.frame_id}"):
        assert desk.client.get(f"/api/{path}", headers=headers).status_code in (400, 403)
    body = {"frame_id": crack.frame_id, "crack_ids": [crack.id], "state": "rejected"}
    assert desk.client.post("/api/state", json=body, headers=headers).status_code in (400, 403)
    assert column(desk.data, "SELECT id FROM reviews") == []


def test_a_form_cannot_post_and_a_tunnel_can(desk):
    frame_id = findings(desk.data)[0].frame_id
    plain = desk.client.post("/api/unscale", data=f'{{"frame_id": "{frame_id}"}}', content_type="text/plain")
    assert plain.status_code == 415
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000", "Sec-Fetch-Site": "same-origin"}
    assert desk.client.post("/api/unscale", json={"frame_id": frame_id}, headers=tunnel).status_code == 200


def test_nothing_outside_the_data_folder_is_served(desk, tmp_path):
    crack = findings(desk.data)[0]
    outside = (desk.data / crack.picture).rename(tmp_path / "outside.png")
    assert "missing" in desk.get("picture", 404, id=crack.frame_id)["error"]
    (desk.data / crack.picture).symlink_to(outside)
    assert "leads out" in desk.get("picture", 404, id=crack.frame_id)["error"]
    for name in ("../outside.png", "pictures/../../outside.png", str(outside), "log.db"):
        with closing(sqlite3.connect(desk.data / "log.db")) as db, db:
            db.execute("UPDATE frames SET picture = ?", [name])
        assert "outside" in desk.get("picture", 404, id=crack.frame_id)["error"]
    assert desk.client.get("/static/../app.py").status_code == 404


@pytest.mark.parametrize(
    ("kind", "orientation", "depth"), [("JPEG", 1, 8), ("JPEG", 6, 8), ("PNG", 8, 8), ("TIFF", 1, 16)]
)
def test_a_picture_is_sent_as_it_was_analysed(tmp_path, kind, orientation, depth):
    grey, file, exif = photo(1, 6).grey[:150], io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(grey.astype(np.uint16) * 16 if depth == 16 else grey).save(file, kind, exif=exif)
    frame = decode_frame(file.getvalue(), "a")
    [record] = log_frames(tmp_path, [frame])
    sent = Desk(tmp_path).get("picture", id=record["frame"])
    shown = cv2.imdecode(np.frombuffer(sent, np.uint8), cv2.IMREAD_GRAYSCALE | cv2.IMREAD_IGNORE_ORIENTATION)
    assert cv2.absdiff(shown, frame.grey).mean() < 2
    assert (sent == frame.original) == ((kind, orientation) == ("JPEG", 1))


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("drawn", {"points_px": [[1, 1], [3, 3]]}, 400, "at least 10 pixels"),
        ("drawn", {"points_px": [[1, 1], [3e9, 3]]}, 400, "outside the picture"),
        ("drawn", {"points_px": [[1, 1]]}, 400, "points_px"),
        ("scale", {"ends_px": [[1, 1], [1, 1]], "distance_mm": 5}, 400, "apart"),
        ("scale", {"ends_px": [[1, 1], [99, 1]], "distance_mm": 0}, 400, "distance_mm"),
        ("scale", {"ends_px": [[1, 1], [99, 1]], "distance_mm": 1e12}, 400, "check the distance"),
        ("state", {"crack_ids": ["gone"], "state": "rejected"}, 409, "reload"),
        ("state", {"crack_ids": [], "state": "maybe"}, 400, "state"),
        ("note", {"crack_ids": [], "note": "x" * 2001}, 400, "2000"),
        ("note", {"crack_ids": [], "note": "\ud800"}, 400, "note"),
        ("unscale", {"frame_id": "gone"}, 409, "no frame"),
    ],
)
def test_a_bad_review_is_refused_with_its_cause(desk, path, body, status, cause):
    assert cause in desk.post(path, status, **{"frame_id": findings(desk.data)[0].frame_id} | body)["error"]
    assert column(desk.data, "SELECT id FROM reviews") == []


def test_a_clicked_scale_grades_by_the_frames_own_table(tmp_path):
    own = {"table": "ours", "tables": {"ours": {"grades": ["fine", "bad"], "limits_mm": [1.0]}}}
    [record] = log_frames(tmp_path, [photo(1, 5, scale=None)], severity=own)
    ruler = {"frame_id": record["frame"], "ends_px": [[0, 0], [100, 0]], "distance_mm": 50}
    assert "--config" in Desk(tmp_path).post("scale", 400, **ruler)["error"]
    Desk(tmp_path, severity=own).post("scale", **ruler)
    assert findings(tmp_path)[0].severity == "bad"


def test_what_is_missing_is_named_and_not_created(desk, tmp_path):
    assert "'pier'" in desk.get("cracks", 404, survey="peer")["error"]
    result = edge_survey("view", "--data", tmp_path / "nowhere")
    assert result.exit_code == 1 and str(desk.data) in result.output and not (tmp_path / "nowhere").exists()


def test_a_port_in_use_is_named(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = edge_survey("view", "--data", desk.data, "--port", taken.getsockname()[1])
    assert result.exit_code == 1 and "--port" in result.output


def test_the_merge_button_draws_the_mosaic_anew(tmp_path):
    log_frames(tmp_path, overlapping())
    edge_survey("merge", "--data", tmp_path, "--survey", "pier")
    desk, (mosaic,) = Desk(tmp_path), tmp_path.glob("mosaics/*/*.jpg")

    def shows_red():
        picture = cv2.imread(str(mosaic)).astype(int)
        return (picture[:, :, 2] - picture[:, :, 1] > 150).any()

    assert shows_red()
    desk.decide(*findings(tmp_path), "rejected")
    desk.post("merge", survey="pier")
    until(lambda: not desk.get("pulse")["merge"]["running"])
    assert not shows_red()
