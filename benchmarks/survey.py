"""`list` and the viewer on a log of 20,000 frames and 200,000 cracks.

    python -m benchmarks.survey [--logs DIR]

Each page is timed in Chromium, from the click until its list or plan is drawn. Its picture is timed apart.
`--logs` keeps the log for the next run, and for benchmarks.deliverables.
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import click

from benchmarks.big_log import SURVEY
from benchmarks.deliverables import LARGE, log_of
from calibration.bench.command import peak_memory_mb
from tests.browser import EDGE_SURVEY, chromium, viewer

REPEATS = 3

_ROWS = "document.querySelector('.row')"
_PICTURE = "document.querySelector('.stage:not(.loading) img')?.style.transform"
_COUNTS = "document.querySelector('#progress').textContent"
_NEXT = """const old = document.querySelector('.stage img');
           document.querySelector('[aria-selected=true] + .row').click()"""
_DECODED = f"!old.isConnected && {_PICTURE} && (await document.querySelector('.stage img').decode(), true)"
PAGES = {
    "surveys": ("surveys", "document.querySelector('tbody tr')"),
    "cracks": ("cracks", _ROWS),
    "cracks, filtered": ("cracks&severity=CS2&element=Span 2&order=longest", _ROWS),
    "cracks, searched": ("cracks&text=DSC0001", _ROWS),
    "frames": ("frames", _ROWS),
    "mosaic, not merged": ("mosaic", "document.querySelector('.list .empty')"),
    "plan": ("plan", "document.querySelector('.caption')"),
    "retake": ("retake", _ROWS),
}
_TIMED = """async () => {{
    const [started, frame] = [performance.now(), () => new Promise(requestAnimationFrame)];
    {action};
    do await frame(); while (!({done}));
    await frame();
    await frame();
    return (performance.now() - started) / 1000;
}}"""


def show(name: str, times_s: list[float], target_s: float) -> None:
    click.echo(f"{name:28} {statistics.median(times_s):5.2f} s, worst {max(times_s):5.2f}, target {target_s}")


def time_list(data: Path) -> float:
    started = time.perf_counter()
    subprocess.run([*EDGE_SURVEY, "list", "--data", data], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def time_viewer(data: Path) -> None:
    with viewer(data) as (url, process), chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 860})

        def timed(action: str, done: str) -> float:
            return page.evaluate(_TIMED.format(action=action, done=done))

        def turn_to(route: str, done: str) -> float:
            name, _, query = route.partition("&")
            clear = "document.querySelector('main').replaceChildren()"
            return timed(f"{clear}; location.hash = '#/{name}?survey={SURVEY}&{query}&at=' + started", done)

        started = time.perf_counter()
        page.goto(url)
        timed("", f"{_PICTURE} && {_COUNTS}")
        click.echo(f"{'first load, with picture':28} {time.perf_counter() - started:5.2f} s")
        for name, (route, done) in PAGES.items():
            times_s = []
            for _ in range(REPEATS):
                times_s.append(turn_to(route, done))
                page.wait_for_timeout(1000)  # for its picture, which is timed below
            show(f"viewer: {name}", times_s, 0.5)

        turn_to("frames&order=logged", _PICTURE)
        show("viewer: next 20 MP frame", [timed(_NEXT, _DECODED) for _ in range(2 * REPEATS)], 1)
        click.echo(f"{'viewer: server memory':28} {peak_memory_mb(process.pid):5.0f} MB, target 500")


@click.command(help=__doc__)
@click.option("--logs", type=click.Path(file_okay=False, path_type=Path))
def main(logs: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = log_of(logs or Path(scratch), LARGE)
        show("list", [time_list(data) for _ in range(REPEATS)], 0.5)
        time_viewer(data)


if __name__ == "__main__":
    main()
