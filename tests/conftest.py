import os

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # the workers fill the cores, where OpenMP's threads would spin

pytest_plugins = ["tests.broker", "tests.rig"]

# Started first, so that no worker is left alone with one at the end.
LONG_FILES = (
    "tests/calibration/test_model_commands.py",
    "tests/papers/test_commands.py",
    "tests/viewer/test_browser.py",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(LONG_FILES))


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as a failure")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which --fail-on-skip forbids.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
