import json

from click.testing import CliRunner

from calibration.cli import main


def bench(tmp_path, settings, *arguments):
    config = tmp_path / "config.toml"
    config.write_text(f'data = "{tmp_path}/log"\n[sim]\nwidth_px = 700\nheight_px = 500\n{settings}')
    return CliRunner().invoke(main, ["bench", "--config", str(config), *arguments], catch_exceptions=False)


def test_bench_times_every_stage_and_leaves_the_log_alone(tmp_path):
    figures = json.loads(bench(tmp_path, "[compute]\nthreads = 1", "--frames", "4", "--json").stdout)
    assert list(figures["stages"]) == ["read", "gate", "detect", "trace", "measure", "store"]
    assert figures["frames"] == 4
    assert None not in (figures["frame_s"], figures["peak_mb"])
    assert not (tmp_path / "log").exists()


def test_a_missing_provider_is_an_error_that_names_those_at_hand(tmp_path):
    result = bench(tmp_path, '[compute]\nprovider = "TensorrtExecutionProvider"', "--frames", "1")
    assert result.exit_code == 2
    assert "TensorrtExecutionProvider" in result.output and "CPUExecutionProvider" in result.output


def test_an_unreadable_photograph_is_named(tmp_path):
    (tmp_path / "empty.jpg").touch()
    result = bench(tmp_path, "", str(tmp_path / "empty.jpg"))
    assert result.exit_code == 1 and "empty.jpg" in result.output
