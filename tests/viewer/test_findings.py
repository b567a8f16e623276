"""The one function behind the viewer, the report and the exports."""

import random

import cv2
import numpy as np
import pytest

from edge.records.scale import Scale
from edge.store import frames
from edge.survey.findings import EVERY_REVIEW, Selection, survey_cracks, tally_cracks
from edge.survey.reviewed_frames import survey_frames
from edge.survey.scope import merge_state
from tests.scripted import Script, edge_survey, log_frames
from tests.viewer.desk import Desk, findings, frame_of, overlapping, photo


def merge(data):
    assert edge_survey("merge", "--data", data, "--survey", "pier").exit_code == 0


def verdicts(desk):
    return desk.log.read(lambda db: [frame["verdict"] for frame in survey_frames(db, "pier")])


def test_worst_comes_first_and_numbers_never_shift(tmp_path):
    log_frames(tmp_path, [photo(1, 3), photo(2, 9, scale=None), photo(3), photo(4, 6)])
    assert [finding.number for finding in findings(tmp_path)] == ["F4-1", "F1-1", "F2-1"]
    numbers = {finding.id: finding.number for finding in findings(tmp_path)}
    Desk(tmp_path).decide(findings(tmp_path)[1], "rejected")
    log_frames(tmp_path, [photo(5, 12)])
    assert {finding.id: finding.number for finding in findings(tmp_path)[1:]} == numbers


@pytest.mark.parametrize(
    "elements",
    [
        {
            "/d/pier/Pier 2 north/a.jpg": "Pier 2 north",
            "/d/pier/a.jpg": "",
            "pier/Deck/East/a.jpg": "Deck/East",
        },
        {r"C:\jobs\12\Deck\a.jpg": "Deck", r"C:\jobs\12\Pier 1\a.jpg": "Pier 1"},
        {"../jobs/Pier 1/a.jpg": "Pier 1", "../jobs/Pier 1/b.jpg": "Pier 1"},
        {"blackfly": "", "a.jpg": ""},
    ],
)
def test_the_element_is_the_subfolder(tmp_path, elements):
    log_frames(tmp_path, [photo(seed, 3, source) for seed, source in enumerate(elements)])
    assert {finding.source: finding.element for finding in findings(tmp_path)} == elements


def test_a_search_finds_a_number_a_file_or_a_note_in_any_letter_case(tmp_path):
    log_frames(tmp_path, [photo(1, 3, "north/DSC07.png"), photo(2, 6, "south/cf-9.png")])
    Desk(tmp_path).note(findings(tmp_path)[1], "Wet, 50% open")
    expected = {"f2-": ["F2-1"], "-1": ["F2-1", "F1-1"], "dsc0": ["F1-1"], "CF-9": ["F2-1"], "wet": ["F1-1"]}
    for text, numbers in (expected | {"%": ["F1-1"], "F3": [], "": ["F2-1", "F1-1"]}).items():
        assert [finding.number for finding in findings(tmp_path, text=text)] == numbers, text


def test_two_surveys_can_be_read_side_by_side(tmp_path):
    for survey in "ab":
        log_frames(tmp_path, [photo(n, 3 + n, f"a/b/Deck/{n}.png") for n in range(3)], survey=survey)

    def pairs(db):
        both = zip(survey_cracks(db, "a"), survey_cracks(db, "b"), strict=True)
        return [(first.element, second.element) for first, second in both]

    assert Desk(tmp_path).log.read(pairs) == [("b/Deck", "Deck")] * 3


def test_any_run_of_reviews_leaves_the_latest_standing_and_the_findings_untouched(tmp_path):
    rng = random.Random(0)
    records = log_frames(tmp_path, [photo(n, 3 + n) for n in range(3)], script=Script(copies=3))
    desk, cracks = Desk(tmp_path), findings(tmp_path)
    expected = {crack.id: ["unreviewed", ""] for crack in cracks}
    scales = {record["frame"]: 0.1 for record in records}
    for _ in range(40):
        crack, action = (
            rng.choice(cracks),
            rng.choice(["confirmed", "rejected", None, "note", "scale", "unscale"]),
        )
        if action == "note":
            expected[crack.id][1] = rng.choice(["", "wet", "see F2"])
            desk.note(crack, expected[crack.id][1])
        elif action == "scale":
            scales[crack.frame_id] = rng.choice([0.05, 0.25])
            desk.scale(crack.frame_id, scales[crack.frame_id])
        elif action == "unscale":
            scales[crack.frame_id] = 0.1
            desk.post("unscale", frame_id=crack.frame_id)
        else:
            expected[crack.id][0] = action or "unreviewed"
            desk.decide(crack, action)
        now = findings(tmp_path)
        assert {found.id: [found.review, found.note] for found in now} == expected
        widths_mm = [found.max_width_mm for found in now]
        assert widths_mm == sorted(widths_mm, reverse=True)
        assert widths_mm == pytest.approx([f.max_width_px * scales[f.frame_id] for f in now], abs=0.002)
        standing = desk.log.read(lambda db: [found.id for found in survey_cracks(db, "pier")])
        assert standing == [found.id for found in now if found.review != "rejected"]
        assert sum(tally.cracks for tally in desk.log.read(tally_cracks, "pier")) == len(standing)
    assert [desk.log.read(frames.load, record["frame"]) for record in records] == records


def test_a_clicked_scale_gives_what_that_scale_would_have_given(tmp_path):
    log_frames(tmp_path, [photo(1, 5, scale=None)])
    log_frames(tmp_path, [photo(1, 5, scale=Scale("given", 0.4))], survey="given")
    Desk(tmp_path).scale(findings(tmp_path)[0].frame_id, 0.4)
    [clicked], [given] = findings(tmp_path), findings(tmp_path, "given")
    assert clicked.severity == given.severity == "CS3"
    for size in ("length_mm", "width_mm", "max_width_mm"):
        assert getattr(clicked, size) == pytest.approx(getattr(given, size), rel=0.01)
    assert clicked.width_uncertainty_mm > given.width_uncertainty_mm


def test_a_coarse_clicked_scale_gives_a_hairline_only_an_upper_bound(tmp_path):
    log_frames(tmp_path, [photo(1, 2, scale=None)])
    Desk(tmp_path).scale(findings(tmp_path)[0].frame_id, 3)
    [crack] = findings(tmp_path)
    assert (crack.width_mm, crack.severity) == (None, None) and crack.width_under_mm > 5


@pytest.mark.parametrize("width_px", [2, 6, 16, 36])
def test_a_roughly_drawn_crack_is_centred_and_measured(tmp_path, width_px):
    grey = np.random.default_rng(0).integers(195, 205, (300, 400), np.uint8)
    grey[150 : 150 + width_px] = 40
    [record] = log_frames(tmp_path, [frame_of(cv2.GaussianBlur(grey, (0, 0), 0.8), "a.png")])
    middle = 150 + width_px / 2
    Desk(tmp_path).post("drawn", frame_id=record["frame"], points_px=[[50, middle - 3], [350, middle + 2]])
    [drawn] = [crack for crack in findings(tmp_path) if crack.review == "drawn"]
    assert drawn.width_px == pytest.approx(width_px, rel=0.15)
    assert drawn.length_px == pytest.approx(300, rel=0.03)


def test_a_verdict_follows_the_reviews(tmp_path):
    _, clear = log_frames(tmp_path, [photo(1, 4), photo(2)])
    desk = Desk(tmp_path)
    desk.decide(findings(tmp_path)[0], "rejected")
    desk.post("drawn", frame_id=clear["frame"], points_px=[[20, 20], [120, 60]])
    assert verdicts(desk) == ["clear", "cracked"]
    desk.decide(findings(tmp_path, frame_id=clear["frame"])[0], "rejected")
    assert verdicts(desk) == ["clear", "clear"]


@pytest.mark.parametrize("state", ["confirmed", "rejected"])
def test_a_decision_on_a_merged_crack_survives_a_new_merge(tmp_path, state):
    log_frames(tmp_path, overlapping())
    assert len(findings(tmp_path)) == 3
    merge(tmp_path)
    [crack], desk = findings(tmp_path), Desk(tmp_path)
    assert (crack.number, crack.sighting_count) == ("C1", 3)
    desk.decide(crack, state)
    desk.note(crack, "wet")
    for _ in range(2):
        assert [(f.id, f.number, f.review, f.note) for f in findings(tmp_path)] == [
            (crack.id, "C1", state, "wet")
        ]
        merge(tmp_path)
    desk.decide(findings(tmp_path)[0], None)
    assert [finding.review for finding in findings(tmp_path)] == ["unreviewed"]


def test_what_came_after_a_merge_is_listed_beside_it(tmp_path):
    *first, late = overlapping(4)
    records = log_frames(tmp_path, first)
    merge(tmp_path)
    desk = Desk(tmp_path)
    assert not desk.log.read(merge_state, "pier").stale
    desk.post("drawn", frame_id=records[0]["frame"], points_px=[[20, 20], [120, 60]])
    assert desk.log.read(merge_state, "pier").stale
    log_frames(tmp_path, [late])
    assert {finding.number for finding in findings(tmp_path)} == {"C1", "F1-2", "F4-1"}
    assert {finding.number for finding in findings(tmp_path, frame_id=records[0]["frame"])} == {"C1", "F1-2"}
    tallies = desk.log.read(tally_cracks, "pier", Selection(EVERY_REVIEW))
    assert sum(tally.cracks for tally in tallies) == 3


def test_a_merge_never_shows_sizes_from_a_scale_since_replaced(tmp_path):
    records = log_frames(tmp_path, overlapping(scale=None))
    merge(tmp_path)
    desk = Desk(tmp_path)
    desk.scale(records[1]["frame"], 0.2)
    assert [(f.number, f.severity) for f in findings(tmp_path)][0:1] == [("F2-1", "CS2")]
    assert desk.log.read(merge_state, "pier").stale
    merge(tmp_path)
    [crack] = findings(tmp_path)
    assert crack.width_mm == pytest.approx(0.8, rel=0.15)

    log_frames(tmp_path, overlapping(1, Scale("given", 0.2)))
    assert {finding.number for finding in findings(tmp_path)} == {"F2-1", "F3-1", "F4-1"}


def test_reviews_pass_to_the_same_photographs_analysed_again(tmp_path):
    records = log_frames(tmp_path, [photo(1, 4, scale=None), photo(2, 6, scale=None)])
    desk = Desk(tmp_path)
    wide, narrow = findings(tmp_path)
    desk.decide(narrow, "rejected")
    desk.note(narrow, "a joint")
    desk.scale(wide.frame_id, 0.5)
    desk.post("drawn", frame_id=records[0]["frame"], points_px=[[20, 20], [120, 20]])
    log_frames(tmp_path, [photo(1, 4), photo(2, 6)])
    again = {finding.number: finding for finding in findings(tmp_path)}
    assert {number: (f.review, f.note) for number, f in again.items()} == {
        "F3-1": ("rejected", "a joint"),
        "F3-2": ("drawn", ""),
        "F4-1": ("unreviewed", ""),
    }
    assert again["F3-2"].length_mm == pytest.approx(again["F3-2"].length_px * 0.1, abs=0.1)
    assert again["F4-1"].width_mm == pytest.approx(3, rel=0.1)


def test_a_rejection_does_not_pass_to_a_longer_crack_found_later(tmp_path):
    class Partial(Script):
        def _trace(self, mask):
            return super()._trace(mask[:, :60])

    log_frames(tmp_path, [photo(1, 4)], script=Partial("earlier"))
    Desk(tmp_path).decide(findings(tmp_path)[0], "rejected")
    log_frames(tmp_path, [photo(1, 4)])
    assert [finding.review for finding in findings(tmp_path)] == ["unreviewed"]


def test_reviews_made_on_the_rig_and_in_the_office_meet_in_a_pull_and_outlast_a_new_analysis(tmp_path):
    rig, office = tmp_path / "rig", tmp_path / "office"
    [record] = log_frames(rig, [photo(1, 4)])
    edge_survey("pull", "--data", rig, office)
    Desk(office).note(findings(office)[0], "wet")
    Desk(rig).decide(findings(rig)[0], "confirmed")
    for data, y_px in (office, 20), (rig, 50):
        Desk(data).post("drawn", frame_id=record["frame"], points_px=[[20, y_px], [120, y_px]])
    edge_survey("pull", "--data", rig, office)
    assert sorted((f.number, f.review, f.note) for f in findings(office)) == [
        ("F1-1", "confirmed", "wet"),
        ("F1-2", "drawn", ""),
        ("F1-3", "drawn", ""),
    ]

    log_frames(rig, [photo(1, 4)], script=Script("later"))
    for _ in range(2):
        edge_survey("pull", "--data", rig, office)
        assert sorted((f.number, f.review, f.note) for f in findings(office)) == [
            ("F2-1", "confirmed", "wet"),
            ("F2-2", "drawn", ""),
            ("F2-3", "drawn", ""),
        ]
