import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rig import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
UNIT = ROOT / "systemd/edge-capture.service"


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    installed_here = str(Path(sys.executable).with_name("edge-capture"))
    (tmp_path / UNIT.name).write_text(UNIT.read_text().replace("/usr/local/bin/edge-capture", installed_here))
    subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", tmp_path / UNIT.name], check=True)


def test_the_unit_is_exposed_no_more_than_3_and_hides_no_device():
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=30", UNIT], check=True)
    keys = {line.partition("=")[0] for line in UNIT.read_text().splitlines()}
    assert keys.isdisjoint({"PrivateDevices", "DeviceAllow", "DevicePolicy", "ProtectClock"})
    assert "MemoryDenyWriteExecute" not in keys  # the gate compiles its inner loops
