import re
import subprocess
import sys

import pytest
import scipy

from edge.cli.capture import main
from edge.config import Config, config_keys, load_config
from tests.rig import ROOT
from tests.scripted import picture

EXAMPLE = ROOT / "deploy/config.toml"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[camera]\nexposure = 3", "unknown key camera.exposure; the nearest is camera.exposure_us"),
        ("[camra]\nname = 'sim'", "unknown key camra; the nearest is camera"),
        ("[camera]\ninterval_s = 3", "the nearest is trigger.interval_s"),
        ("[lights]\ndevice = 'rig'", "the nearest is device"),
        ("camera = 'sim'", "camera is a table"),
        ("[camera]\ngain_db = -1", "camera.gain_db is -1: input should be greater than or equal to 0"),
        ("[camera]\nname = 'folder'", "needs camera.path"),
        ("[trigger]\non = 'distance'", "needs position."),
        ("[lights.arms]\na = { red = 5 }\nb = { red = 5 }", "pin 5 is given twice"),
        ("[mqtt]\nurl = 'mqtt://me:hunter2@host'", "may not hold a login"),
        ("[mqtt]\npassword = 'hunter2'", "the nearest is mqtt.password_file"),
        ("[camera", "not valid TOML"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * 2**21, "1 MB at most", id="huge"),
    ],
)
def test_a_wrong_config_gets_one_line_naming_the_cause(rig, text, message):
    result = rig.configure(text).run("--lights-off")
    assert result.exit_code == 2
    assert result.stderr.count("\n") == 1
    assert "config.toml: " in result.stderr
    assert message in result.stderr
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--camera"),
        (["--once"], "--camera"),
        (["--camera", "nikon"], "'blackfly'"),
        (["a.jpg", "--camera", "sim"], "not both"),
        (["a.jpg", "--mm-per-px", "0.1", "--distance-mm", "300"], "not both"),
        (["a.jpg", "--mm-per-px", "nan"], "scale.mm_per_px"),
        (["--camera", "sim", "--interval", "0"], "trigger.interval_s is 0"),
    ],
)
def test_wrong_usage_is_status_2_and_writes_nothing(rig, arguments, message):
    result = rig.run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not rig.data.exists()


def test_a_config_saved_on_windows_reads_the_same(rig):
    rig.config_path.write_bytes('\ufeffdevice = "Brücke"\r\n\r\n[camera]\r\nname = "sim"\r\n'.encode())
    assert (rig.config.device, rig.config.camera.name) == ("Brücke", "sim")


def test_the_example_config_lists_every_key_and_shows_the_true_defaults(rig):
    table, documented = "", set()
    for line in EXAMPLE.read_text().splitlines():
        if header := re.match(r"\[(\w+)\]", line):
            table = f"{header[1]}."
        elif setting := re.match(r"#((\w+)[\w.]* = .*)", line):
            documented.add(table + setting[2])
            if "e.g." not in line:
                assert load_config(rig.configure(table + setting[1]).config_path) == Config(), line
    assert documented == set(config_keys())
    assert load_config(EXAMPLE).data.as_posix() == "/var/lib/edge-capture"


def test_every_flag_is_documented():
    page = (ROOT / "docs/edge-capture.md").read_text()
    assert [
        flag for option in main.params for flag in option.opts if flag[0] == "-" and f"`{flag}" not in page
    ] == []


def libraries_loaded_by(module, *arguments):
    script = f"import atexit, sys, {module} as m; atexit.register(lambda: print(*sys.modules)); m.main()"
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    return set(printed.splitlines()[-1].split())


@pytest.mark.parametrize("module", ["edge.cli.capture", "edge.cli.survey", "calibration.cli"])
def test_help_loads_no_heavy_library(module):
    assert not libraries_loaded_by(module, "-h") & {"numpy", "cv2", "pydantic", "rich"}


def test_a_photograph_loads_none_of_the_bench_libraries(rig):
    photograph = rig.folder / "a.png"
    photograph.write_bytes(picture(1).original)
    loaded = libraries_loaded_by(
        "edge.cli.capture", photograph, "--data", rig.data, "--config", rig.config_path
    )
    assert "onnxruntime" in loaded
    assert not loaded & {"matplotlib", "pandas", "sklearn", "torch"}
    assert not loaded & {"edge.devices.cameras", "numpy.f2py"}
    if tuple(map(int, scipy.__version__.split(".")[:2])) >= (1, 16):  # before, its sparse arrays need these
        assert not loaded & {"scipy.linalg", "scipy.special"}
