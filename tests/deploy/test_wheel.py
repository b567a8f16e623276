import json
import os
import site
import subprocess
import sys

from tests.rig import ROOT, SMALL_SIM


def test_a_built_wheel_works_outside_the_checkout(tmp_path):
    pip, target = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "installed"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-index", "--no-deps", "--target", target, wheel], check=True)
    (tmp_path / "config.toml").write_text(SMALL_SIM)

    def run(command, *arguments):
        # Without `site`, the dependencies can be imported but the editable checkout cannot.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}
        environment["NUMBA_OPT"] = "0"  # this copy compiles its loops afresh
        line = [sys.executable, "-S", target / "bin" / command, *arguments]
        return subprocess.check_output(line, cwd=tmp_path, env=environment, text=True)

    record = json.loads(run("edge-capture", "--config", "config.toml", "--camera", "sim", "--once", "--json"))
    assert record["verdict"] == "cracked"
    assert record["survey"] in run("edge-survey", "list", "--data", "edge-data")
    assert json.loads(run("edge-calibrate", "focus", "--json"))["mm_per_px"] > 0
    assert wheel.stat().st_size < 15e6
