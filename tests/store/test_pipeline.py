import dataclasses
import json
import os
from types import SimpleNamespace

import pytest

from edge.errors import InputError, UsageError
from edge.records.frame import Exif
from edge.records.result import CrackShape, RecordShape, TilesShape
from edge.records.scale import Lens, Scale
from tests.scripted import Script, Switches, column, log_frames, open_pipeline, picture

SCALE = Scale("given", 0.1)


def keys_of(shape):
    return {field.alias or name for name, field in shape.model_fields.items()}


@pytest.mark.parametrize("scale", [None, SCALE])
def test_a_record_has_exactly_the_published_keys(tmp_path, scale):
    [record] = log_frames(tmp_path, [picture(1, crack_px=6, scale=scale)])
    RecordShape.model_validate_json(json.dumps(record))
    assert set(record) == keys_of(RecordShape) - {"thermal"}
    assert set(record["tiles"]) == keys_of(TilesShape)
    assert set(record["cracks"][0]) == keys_of(CrackShape) - {"thermal_contrast_c"}


def test_without_a_scale_there_are_no_millimetres(tmp_path):
    [record] = log_frames(tmp_path, [picture(1, crack_px=6)])
    [crack] = record["cracks"]
    assert {value for key, value in (record | crack).items() if key.endswith("_mm")} == {None}
    assert record["mm_per_px"] is record["captured_at"] is record["position"] is crack["severity"] is None


def test_the_log_can_be_queried_by_plain_columns(tmp_path):
    frame = picture(1, crack_px=6, scale=SCALE, position={"latitude": 51.5, "longitude": -0.1})
    [record] = log_frames(tmp_path, [frame])
    found = """FROM cracks JOIN frames ON frames.id = frame_id
               WHERE width_mm BETWEEN 0.5 AND 0.7 AND severity = 'CS2' AND latitude = 51.5"""
    assert column(tmp_path, f"SELECT cracks.id {found}") == [record["cracks"][0]["id"]]
    assert (tmp_path / column(tmp_path, "SELECT picture FROM frames")[0]).read_bytes() == frame.original
    assert column(tmp_path, "SELECT id FROM pending UNION SELECT id FROM outbox") == []


def test_a_repeat_gives_the_stored_record_and_logs_nothing(tmp_path):
    frame, script = picture(1, crack_px=6, scale=SCALE), Script()
    first = log_frames(tmp_path, [frame])
    again = log_frames(tmp_path, [dataclasses.replace(frame, source="copy.png")], script=script)
    assert json.dumps(again) == json.dumps(first)
    assert script.calls == 0
    assert column(tmp_path, "SELECT count(*) FROM frames") == [1]


@pytest.mark.parametrize(
    ("scale", "options"),
    [(SCALE, {}), (None, {"script": Script("newer")}), (None, {"severity": {"table": "aci-224r-dry"}})],
)
def test_another_scale_model_or_table_supersedes(tmp_path, scale, options):
    [old] = log_frames(tmp_path, [picture(1, crack_px=6)])
    [new] = log_frames(tmp_path, [picture(1, crack_px=6, scale=scale)], **options)
    assert new["supersedes"] == old["frame"]
    assert column(tmp_path, "SELECT frame_id FROM current_cracks") == [new["frame"]]
    assert len(list(tmp_path.rglob("*.png"))) == 1
    [back] = log_frames(tmp_path, [picture(1, crack_px=6)])
    assert column(tmp_path, "SELECT id FROM current_frames") == [back["frame"]]


def test_neither_a_camera_nor_another_survey_repeats(tmp_path):
    with open_pipeline(tmp_path) as pipeline:
        pipeline.process(picture(1), "a")
        pipeline.process(picture(1), "a")
        pipeline.process(picture(1), "b", photograph=True)
    assert column(tmp_path, "SELECT sequence FROM current_frames ORDER BY number") == [1, 2, 3]


def test_a_batch_keeps_its_order_past_twins_and_failures(tmp_path):
    def unreadable():
        raise InputError("truncated")

    loads = [lambda: picture(1, crack_px=6), lambda: picture(1, crack_px=6), unreadable, lambda: picture(2)]
    with open_pipeline(tmp_path) as pipeline:
        first, twin, failure, last = pipeline.process_all((load, "pier") for load in loads)
    assert (first.repeat, twin.repeat, str(failure)) == (False, True, "truncated")
    assert twin.record == first.record
    assert column(tmp_path, "SELECT id FROM frames ORDER BY sequence") == [
        first.record["frame"],
        last.record["frame"],
    ]
    assert column(tmp_path, "SELECT id FROM pending") == []


def test_an_interrupted_photograph_is_on_disk_and_is_finished_by_the_next_run(tmp_path):
    class Interrupted(Script):
        def inspect(self, frame):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        log_frames(tmp_path, [picture(1)], script=Interrupted())
    [kept] = column(tmp_path, "SELECT picture FROM pending")
    assert (tmp_path / kept).read_bytes() == picture(1).original
    assert log_frames(tmp_path, [picture(1)])[0]["picture"] == kept
    assert column(tmp_path, "SELECT id FROM pending") == []


@pytest.mark.parametrize("exif", [None, Exif(make="DJI", recorded_size_px=(4000, 3000))])
def test_a_waiting_frame_survives_a_restart_with_all_its_details(tmp_path, exif):
    lens = Lens("lens-1", (224, 224), 300.0, (112.0, 112.0), (0.1, 0, 0, 0, 0))
    details = {"scale": Scale("distance", 0.1, lens=lens), "position": {"chainage_m": 4.5}, "exif": exif}
    frame = picture(1, simulated=True, captured_at="2027-01-02T10:00:00", flags=("out_of_range",), **details)
    with open_pipeline(tmp_path, controls=Switches()) as pipeline:
        frame_id = pipeline.admit(frame, "pier")
    with open_pipeline(tmp_path, controls=Switches()) as pipeline:
        outcome = pipeline.process_next()
        assert pipeline.process_next() is None
    assert outcome.record["frame"] == frame_id
    assert (outcome.frame.grey == frame.grey).all()
    assert dataclasses.replace(outcome.frame, grey=None) == dataclasses.replace(frame, grey=None)


def test_an_unreadable_waiting_frame_does_not_hold_up_the_rest(tmp_path):
    with open_pipeline(tmp_path, controls=Switches()) as pipeline:
        pipeline.admit(picture(1), "pier")
        next(tmp_path.rglob("*.png")).write_bytes(b"spoilt")
        second = pipeline.admit(picture(2), "pier")
        with pytest.raises(InputError):
            pipeline.process_next()
        assert pipeline.process_next().record["frame"] == second
        assert pipeline.frames_waiting == 1


def test_a_frame_that_breaks_the_analysis_cannot_end_the_service_at_every_start(tmp_path):
    class Overwhelmed(Script):
        def inspect(self, frame):
            if frame.source == "1.png":
                raise MemoryError
            return super().inspect(frame)

    for frames in [picture(1), picture(2)], [picture(3)]:
        with open_pipeline(tmp_path, script=Overwhelmed(), controls=Switches()) as pipeline:
            *_, last = (pipeline.admit(frame, "pier") for frame in frames)
            with pytest.raises(InputError, match="could not be analysed: MemoryError"):
                pipeline.process_next()
            assert pipeline.process_next().record["frame"] == last
            assert pipeline.frames_waiting == 1


def test_a_frame_that_gets_the_service_killed_lets_the_others_pass_and_is_tried_later(tmp_path, monkeypatch):
    class Killed(Script):
        def inspect(self, frame):
            raise SystemExit

    for frames in [picture(1)], [], []:
        with open_pipeline(tmp_path, script=Killed(), controls=Switches()) as pipeline:
            [pipeline.admit(frame, "pier") for frame in frames]
            with pytest.raises(SystemExit):
                pipeline.process_next()
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("edge.pipeline.time", clock)
    with open_pipeline(tmp_path, controls=Switches()) as pipeline:
        pipeline.admit(picture(2), "pier")
        assert pipeline.process_next().record["source"] == "2.png"
        assert pipeline.process_next() is None
        clock.monotonic = lambda: 5
        assert pipeline.process_next().record["source"] == "1.png"


def test_order_does_not_follow_the_clock(tmp_path):
    with open_pipeline(tmp_path, controls=Switches()) as pipeline:
        ids = [
            pipeline.admit(picture(year, captured_at=f"{year}-01-01T00:00:00Z"), "pier")
            for year in (2030, 1970)
        ]
        assert [pipeline.process_next().record["frame"] for _ in ids] == ids


@pytest.mark.parametrize("survey", ["../../out", "/etc", "CON", "a'; DROP TABLE frames;--", "橋 #4+", ".."])
def test_any_survey_name_stays_inside_the_folder(tmp_path, survey):
    data = tmp_path / "a" / "data ?#%"
    [record] = log_frames(data, [picture(1)], survey=survey)
    assert [file.parent.parent for file in tmp_path.rglob("*.png")] == [data / "pictures"]
    assert column(data, "SELECT survey FROM frames") == [survey] == [record["survey"]]


@pytest.mark.parametrize("device", ["a/b", "+", "rig#", " ", "a\n", "x" * 300])
def test_a_device_name_cannot_change_the_topic(tmp_path, device):
    with pytest.raises(UsageError, match="device name"):
        open_pipeline(tmp_path, device=device)


def test_a_file_name_that_is_not_text_is_still_logged(tmp_path):
    frame = dataclasses.replace(picture(1), source=os.fsdecode(b"br\xfccke.png"))
    assert log_frames(tmp_path, [frame])[0]["source"] == "br?cke.png"
