"""Chromium, and a running `edge-survey view` for it to look at."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
EDGE_SURVEY = [sys.executable, "-c", "from edge.cli.survey import main; main()"]
QUIET = ["background-networking", "component-update", "gpu", "quic", "sync"]


@contextmanager
def chromium():
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def viewer(data, *options):
    """Yields the address and the process."""
    command = [*EDGE_SURVEY, "view", "--data", str(data), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.terminate()
