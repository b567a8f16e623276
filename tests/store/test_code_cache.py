import os
import subprocess
import sys

PROGRAM = """
from edge.vision.compiled import loop

@loop("int64(int64)")
def double(x):
    return 2 * x

print(double(2), "loaded" if double.stats.cache_hits else "compiled")
"""


def test_compiled_code_that_a_power_cut_left_empty_is_replaced(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment, text=True)

    run()
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(b"")
    assert [run(), run()] == ["4 compiled\n", "4 loaded\n"]
