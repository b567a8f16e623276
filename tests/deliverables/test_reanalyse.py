import json

from edge.config import Config
from edge.store.log import Log
from edge.survey.reviewing import set_scale
from tests.deliverables.surveys import photo
from tests.scripted import column, edge_survey, log_frames

KEPT = ("source", "captured_at", "position", "simulated", "flags", "scale", "severity_table")


def reanalyse(data, *flags, status=0):
    result = edge_survey("reanalyse", "--data", data, "--survey", "bridge", "--json", *flags)
    assert result.exit_code == status, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_frames_keep_all_but_their_findings_and_the_old_survey_stays(data):
    frames = [
        photo(1, "a.png", 6, position={"chainage_m": 5.0}, captured_at="2027-01-02T10:00:00.000Z"),
        photo(2, "b.png", scale=None, simulated=True, flags=("out_of_range",)),
    ]
    old = log_frames(data, frames, survey="bridge", severity={"table": "eurocode-2-dry"})
    before = column(data, "SELECT record FROM current_frames ORDER BY number")
    config = data.parent / "config.toml"
    config.write_text('[scale]\nmm_per_px = 9\n[mqtt]\nurl = "mqtt://127.0.0.1:1"')
    new, _ = reanalyse(data, "--config", config)
    assert [[record[key] for key in KEPT] for record in new] == [
        [record[key] for key in KEPT] for record in old
    ]
    assert {(record["survey"], record["device"]) for record in new} == {
        ("bridge-reanalysed", "rig-reanalysed")
    }
    assert new[0]["model"] != "scripted"
    assert column(data, "SELECT record FROM current_frames WHERE survey = 'bridge' ORDER BY number") == before
    assert column(data, "SELECT topic FROM outbox") == []
    assert (data / new[0]["picture"]).samefile(data / old[0]["picture"])
    edge_survey("prune", "--data", data, "--survey", "bridge", "--yes")
    assert (data / new[0]["picture"]).read_bytes() == frames[0].original


def test_a_flag_gives_a_new_scale_and_a_clicked_one_carries_over(data):
    old = log_frames(data, [photo(1, "a.png", 6), photo(2, "b.png", scale=None)], survey="bridge")
    with Log(data) as log:
        log.write(set_scale, old[1], [(0, 0), (100, 0)], 30, Config())
    assert [record["mm_per_px"] for record in reanalyse(data, "--mm-per-px", 0.5)[0]] == [0.5, 0.5]
    new, said = reanalyse(data, "--marker-mm", 100, "--into", "marked")
    assert [record["mm_per_px"] for record in new] == [0.1, 0.3]
    assert "No new scale was found for 2 frames" in said


def test_a_lost_picture_fails_alone_and_a_second_run_takes_up_the_rest(data):
    old = log_frames(data, [photo(1, "a.png"), photo(2, "b.png")], survey="bridge")
    moved = (data / old[0]["picture"]).rename(data / "elsewhere")
    new, said = reanalyse(data, status=1)
    assert ([record["source"] for record in new], "a.png" in said) == (["b.png"], True)
    moved.rename(data / old[0]["picture"])
    assert reanalyse(data)[0][1] == new[0]
    assert column(data, "SELECT count(*) FROM frames") == [4]


def test_it_never_writes_over_a_survey(data):
    log_frames(data, [photo(1, "a.png")], survey="bridge")
    reanalyse(data)
    for flags in (("--into", "bridge"), ("--mm-per-px", 0.5)):
        assert "exists already" in reanalyse(data, *flags, status=2)[1]
    assert "not a model folder" in reanalyse(data, "--into", "x", "--model", data, status=2)[1]
    assert "'bridge', 'bridge-reanalysed'" in reanalyse(data, "--survey", "brige", status=1)[1]
    assert column(data, "SELECT count(*) FROM frames") == [2]
