"""The manual names every command, and its links lead somewhere."""

import re
from pathlib import Path

import click
import pytest

from calibration.cli import main as calibrate
from edge.cli.survey import main as survey

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("edge/**/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(("program", "group"), [("edge-survey", survey), ("edge-calibrate", calibrate)])
def test_every_command_is_in_the_manual(program, group):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    names = group.list_commands(click.Context(group))
    assert [name for name in names if f"{program} {name}" not in manual] == []
