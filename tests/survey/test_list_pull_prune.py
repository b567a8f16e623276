import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge.records.scale import Scale
from edge.store import frames, reviews
from edge.store.log import Log
from tests.scripted import Switches, column, edge_survey, log_frames, open_pipeline, picture

UNREACHED = "mqtt://unused.invalid"


@pytest.fixture
def rig(tmp_path):
    data = tmp_path / "rig"
    log_frames(data, [picture(1, crack_px=6), picture(2), picture(3, dark=True)], UNREACHED, deliver=False)
    log_frames(data, [picture(1, crack_px=6, scale=Scale("given", 0.1))])
    log_frames(data, [picture(2)], survey="[red]Pier")
    return data


def records_in(data):
    """Also checks that the folder holds every picture that it names."""
    assert all((data / name).is_file() for name in column(data, "SELECT picture FROM frames"))
    with Log(data, read_only=True) as log:
        return [log.read(frames.load, key) for key in column(data, "SELECT id FROM frames ORDER BY number")]


def reject(data, record):
    with Log(data) as log:
        log.write(reviews.add, record["frame"], "state", {record["cracks"][0]["id"]: "rejected"})


def test_list_counts_only_current_results(rig):
    pier, other = json.loads(edge_survey("list", "--data", rig, "--json").stdout)
    assert [pier[key] for key in ("frames", "cracked", "clear", "incomplete", "cracks")] == [3, 1, 1, 1, 1]
    assert pier["max_width_mm"] == pytest.approx(0.6, abs=0.1)
    assert (other["survey"], other["frames"], other["max_width_mm"]) == ("[red]Pier", 1, None)
    assert "[red]Pier" in edge_survey("list", "--data", rig).stdout


@pytest.mark.parametrize("command", [["list"], ["pull", "out"], ["prune", "--survey", "pier", "--yes"]])
def test_a_folder_without_a_log_is_named_and_not_created(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    result = edge_survey(*command, "--data", "typo")
    assert (result.exit_code, "typo holds no log.db" in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_a_mistyped_folder_is_answered_with_the_logs_beside_it(rig):
    assert f"such as {rig}" in edge_survey("list", "--data", rig.with_name("typo")).stderr


def test_a_pulled_copy_stands_alone_and_has_no_outbox(rig, tmp_path):
    office, expected = tmp_path / "office", records_in(rig)
    assert "5 frames and 4 pictures" in edge_survey("pull", "--data", rig, office).stdout
    shutil.rmtree(rig)
    assert records_in(office) == expected
    assert column(office, "SELECT count(*) FROM alerts") == [2]
    assert column(office, "SELECT id FROM outbox") == []


@pytest.mark.parametrize("content", ["not toml", "[mqtt]\nulr = 1", None])
@pytest.mark.parametrize("command", [["pull", "out"], ["export", "--format", "csv", "--out", "out"]])
def test_a_broken_config_does_not_keep_data_in_a_named_folder(rig, tmp_path, monkeypatch, command, content):
    monkeypatch.chdir(tmp_path)
    if content:
        (tmp_path / "rig.toml").write_text(content)
    refused = edge_survey(*command, "--config", "rig.toml")
    assert (refused.exit_code, "--data" in refused.stderr) == (2, True)
    result = edge_survey(*command, "--config", "rig.toml", "--data", rig)
    assert (result.exit_code, "Warning: rig.toml" in result.stderr) == (0, True)
    assert (tmp_path / "out").exists()


def test_a_second_pull_adds_what_is_new_and_keeps_the_rest(rig, tmp_path):
    office, earlier = tmp_path / "office", records_in(rig)
    edge_survey("pull", "--data", rig, office)
    reject(office, earlier[3])
    edge_survey("prune", "--data", rig, "--survey", "pier", "--yes")
    later = log_frames(rig, [picture(9)], survey="deck")
    assert "1 frame and 1 picture to" in edge_survey("pull", "--data", rig, office).stdout
    assert records_in(office) == earlier + later
    assert column(office, "SELECT review FROM reviewed_cracks") == ["rejected"]


def test_reviews_made_on_the_rig_are_pulled_once_even_after_their_frame(rig, tmp_path):
    office = tmp_path / "office"
    edge_survey("pull", "--data", rig, office)
    reject(rig, records_in(rig)[3])
    assert "1 review too" in edge_survey("pull", "--data", rig, office).stdout
    assert "review" not in edge_survey("pull", "--data", rig, office).stdout.replace(str(office), "")
    assert column(office, "SELECT verdict FROM reviewed_frames") == ["clear"]


def test_prune_leaves_nothing_of_a_merged_and_reviewed_survey(rig):
    reject(rig, records_in(rig)[3])
    assert edge_survey("merge", "--data", rig, "--survey", "pier").exit_code == 0
    query = "SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE c.name = 'survey'"

    def tables_naming_it():
        return {name for name in column(rig, query) if "pier" in column(rig, f"SELECT survey FROM {name}")}

    assert tables_naming_it() >= {"reviews", "reviewed_cracks", "surfaces", "merged_cracks"}
    edge_survey("prune", "--data", rig, "--survey", "pier", "--yes")
    assert tables_naming_it() == set()


def test_prune_leaves_the_users_own_tables_alone(rig):
    column(rig, "CREATE TABLE repairs AS SELECT 'pier' AS survey, 'sealed' AS work")
    assert edge_survey("prune", "--data", rig, "--survey", "pier", "--yes").exit_code == 0
    assert column(rig, "SELECT work FROM repairs") == ["sealed"]


def test_pulls_are_consistent_while_the_service_writes(tmp_path):
    rig, office, done = tmp_path / "rig", tmp_path / "office", threading.Event()

    def capture(pipeline):
        while not done.is_set():
            pipeline.admit(picture(len(written), crack_px=6), "pier")
            written.append(pipeline.process_next().record)

    written, copies = [], [[]]
    with open_pipeline(rig, controls=Switches()) as pipeline, ThreadPoolExecutor(1) as pool:
        writing = pool.submit(capture, pipeline)
        try:
            while len(copies[-1]) < 30 and not writing.done():
                assert edge_survey("pull", "--data", rig, office).exit_code == 0
                copies.append(records_in(office))
        finally:
            done.set()
        writing.result()
    assert all(copy == written[: len(copy)] for copy in copies)


def test_pull_reports_a_missing_picture_and_fetches_it_once_it_is_back(rig, tmp_path):
    office, lost = tmp_path / "office", rig / records_in(rig)[2]["picture"]
    lost.rename(tmp_path / "found")
    result = edge_survey("pull", "--data", rig, office)
    assert (result.exit_code, lost.name in result.stderr) == (1, True)
    assert column(office, "SELECT sequence FROM frames WHERE picture IS NULL") == [3]
    (tmp_path / "found").rename(lost)
    edge_survey("pull", "--data", rig, office)
    assert records_in(office) == records_in(rig)


def test_pull_writes_nothing_outside_the_folder(rig, tmp_path):
    column(rig, "UPDATE frames SET picture = 'pictures/../../note.txt'")
    (tmp_path / "note.txt").write_text("private")
    result = edge_survey("pull", "--data", rig, tmp_path / "a" / "office")
    assert (result.exit_code, "outside its folder" in result.stderr) == (1, True)
    assert not (tmp_path / "a" / "note.txt").exists()


def test_prune_asks_first_and_removes_only_that_survey(rig):
    before = records_in(rig)
    assert edge_survey("prune", "--data", rig, "--survey", "pier", input="n\n").exit_code == 1
    assert edge_survey("prune", "--data", rig, "--survey", "Pier", "--yes").exit_code == 1
    assert records_in(rig) == before
    assert "Deleted 4 frames" in edge_survey("prune", "--data", rig, "--survey", "pier", input="y\n").stdout
    assert records_in(rig) == before[-1:]
    assert len(list(rig.rglob("*.png"))) == 1
    assert column(rig, "SELECT count(*) FROM cracks UNION ALL SELECT count(*) FROM outbox") == [0, 4]


def test_sequence_numbers_are_not_used_again_after_a_prune(rig):
    edge_survey("prune", "--data", rig, "--survey", "[red]Pier", "--yes")
    assert log_frames(rig, [picture(9)])[0]["sequence"] == 6
