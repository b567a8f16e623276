"""The engineer's job, in Chromium, against one running `edge-survey view`. Each test has its own survey."""

import io
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from edge.vision.width import measure_cracks
from tests.browser import CHROMIUM, chromium, viewer
from tests.scripted import Script, column, edge_survey, log_frames
from tests.viewer.desk import findings, frame_of, overlapping, photo

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: apt install chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    log_frames(data, [photo(0)], survey="sound")
    with viewer(data) as (url, _), chromium() as browser:
        yield data, url, browser.new_context(viewport={"width": 1200, "height": 640})


class Screen:
    def __init__(self, page, data, url, survey):
        self.page, self.data, self.url, self.survey = page, data, url, survey
        self.rows, self.panel = page.locator(".row"), page.locator("aside")
        self.highlighted = page.locator(".row[aria-selected=true]")

    def log(self, frames, **options):
        return log_frames(self.data, frames, survey=self.survey, **options)

    def merge(self, survey=None):
        assert edge_survey("merge", "--data", self.data, "--survey", survey or self.survey).exit_code == 0

    def open(self, tab, **query):
        self.page.goto(f"{self.url}#/{tab}?{urlencode({'survey': self.survey, **query})}")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def answer(self, text):
        self.page.keyboard.type(text)
        self.press("Enter")

    def click_picture(self, x_px, y_px):
        """In a picture of 224 px, once it has been laid out."""
        expect(self.page.locator(".stage img")).to_have_attribute("style", re.compile("scale"))
        box = self.page.locator(".stage img").bounding_box()
        zoom = box["width"] / 224
        self.page.mouse.click(box["x"] + (x_px + 0.5) * zoom, box["y"] + (y_px + 0.5) * zoom)

    def colourful_px(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        pixels = np.array(
            Image.open(io.BytesIO(self.page.screenshot(clip=self.page.locator(".stage").bounding_box())))
        )
        return int((np.ptp(pixels[..., :3], axis=2) > 100).sum())

    def await_pulse(self):
        """Until the page has acted on the log as it is now: it asks again only once it has."""
        self.page.evaluate("0")  # takes in the requests already made
        for _ in range(2):
            self.page.wait_for_event("request", lambda sent: "/api/pulse" in sent.url)

    def saved(self):
        self.page.evaluate("import('/static/api.js').then((api) => api.get('pulse'))")  # waits for the writes
        return findings(self.data, self.survey)


@pytest.fixture
def screen(served, request):
    data, url, context = served
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda sent: urlsplit(sent.url).hostname == "127.0.0.1" or faults.append(sent.url))
    yield Screen(page, data, url, request.node.name)
    page.close()
    assert faults == []


def test_it_listens_on_loopback_only(served):
    port = urlsplit(served[1]).port
    sockets = [
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    ]
    listening = [fields[1] for fields in sockets if fields[3] == "0A" and fields[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]


def test_reviewing_from_the_keyboard_however_fast(screen):
    screen.log([photo(n, 12 - 2 * n) for n in range(5)])
    screen.open("cracks")
    expect(screen.rows).to_have_count(5)
    screen.press("c", "x", "j", "n")
    screen.answer("check, xd")
    screen.press("x", "c")
    assert [(crack.review, crack.note) for crack in screen.saved()] == [
        ("confirmed", ""),
        ("rejected", ""),
        ("unreviewed", ""),
        ("rejected", "check, xd"),
        ("confirmed", ""),
    ]
    screen.press("u", "Control+z")
    assert [crack.review for crack in screen.saved()][3:] == ["unreviewed", "unreviewed"]
    expect(screen.page.locator("#progress")).to_have_text("2 of 5 reviewed")
    screen.page.reload()
    expect(screen.rows).to_have_count(4)
    expect(screen.panel.locator(".note")).to_have_text("check, xd")


def test_rejecting_down_a_long_list_skips_nothing(screen):
    screen.log([photo(n, 4 + n) for n in range(3)], script=Script(copies=40))
    screen.open("cracks", review="unreviewed")
    expect(screen.rows).to_have_count(100)
    expect(screen.panel).to_contain_text("40 cracks in this picture")
    screen.press("Shift+X")
    screen.rows.last.scroll_into_view_if_needed()
    expect(screen.rows).to_have_count(120)
    assert sum(crack.review == "rejected" for crack in screen.saved()) == 40


def test_setting_a_scale_and_drawing_a_crack(screen):
    screen.log([photo(1, 5, scale=None)])
    screen.open("frames")
    expect(screen.panel).to_contain_text("sizes are in pixels")
    screen.press("s")
    screen.click_picture(12, 30)
    screen.click_picture(212, 30)
    screen.answer("1,000")
    expect(screen.page.locator(".complaint")).to_contain_text("two ways")
    screen.page.locator("dialog input").fill("4,0 cm")
    screen.press("Enter")
    expect(screen.panel).to_contain_text(re.compile(r"0\.(2|199|201) mm/px, clicked"))
    screen.press("d")
    for x_px in (30, 90, 150):
        screen.click_picture(x_px, 103)
    screen.press("Backspace", "Enter")
    expect(screen.panel.locator(".crack h2")).to_contain_text("drawn")
    found, drawn = sorted(screen.saved(), key=lambda crack: crack.number)
    assert [found.width_mm, drawn.width_mm, drawn.length_mm] == pytest.approx([1, 1, 12], rel=0.1)
    screen.press("u", "u")
    assert {(crack.review, crack.length_mm) for crack in screen.saved()} == {
        ("unreviewed", None),
        ("rejected", None),
    }


def test_the_overlay_the_zoom_and_the_width_profile(screen):
    screen.log([photo(1, 14)])
    screen.open("frames")
    screen.click_picture(90, 107)
    screen.panel.locator(".profile").hover()
    expect(screen.panel.locator("figcaption")).to_contain_text(re.compile(r"1\.[34]\d mm at \d+ mm"))
    assert screen.colourful_px() > 500
    screen.press("o")
    assert screen.colourful_px() == 0
    screen.press("0")
    expect(screen.page.locator(".stage img")).to_have_attribute("style", re.compile(r"scale\(1\)"))
    screen.page.locator(".stage").hover()
    screen.page.mouse.wheel(0, -500)
    expect(screen.page.locator(".stage img")).to_have_attribute("style", re.compile(r"scale\(2\.718"))


def test_new_frames_appear_by_themselves(screen):
    screen.log([photo(1)])
    screen.open("frames", order="newest")
    expect(screen.panel).to_contain_text("1.png")
    screen.log([photo(2, 4)])
    expect(screen.rows).to_have_count(2)
    expect(screen.panel).to_contain_text("2.png")


def test_merging_gives_a_mosaic_and_one_crack(screen):
    screen.log(overlapping())
    screen.open("mosaic")
    screen.page.get_by_text("Merge overlapping frames").click()
    expect(screen.panel).to_contain_text("1 crack in this picture")
    assert screen.page.locator(".stage img").evaluate("(image) => image.naturalWidth") == pytest.approx(
        748, abs=20
    )
    screen.press("ArrowRight", "c", "1")
    expect(screen.rows).to_have_text([re.compile("C1.*confirmed")])
    expect(screen.panel.locator("button.chip")).to_have_count(3)


def test_the_plan_the_chainage_and_the_retakes(screen):
    places = [{"latitude": 50 + n * 1e-4, "longitude": 8.0, "chainage_m": 10.0 * n} for n in range(3)]
    screen.log([photo(n, 4, position=place, dark=n == 2) for n, place in enumerate(places)])
    screen.open("plan")
    screen.page.get_by_role("button", name="Chainage").click()
    expect(screen.page.locator(".caption")).to_contain_text("3 frames, by widest crack")
    assert screen.colourful_px() > 100
    screen.page.get_by_role("button", name="GPS").click()
    screen.page.locator(".stage").click()
    expect(screen.panel).to_contain_text("chainage 10.00 m")
    screen.press("5")
    expect(screen.rows).to_have_text([re.compile("2.png.*too dark")])


def test_a_missing_picture_spoils_only_its_own_entry(screen):
    lost, _ = screen.log([photo(1, 8), photo(2, 4)])
    (screen.data / lost["picture"]).unlink()
    screen.open("cracks")
    expect(screen.page.locator(".notice")).to_contain_text("is missing")
    expect(screen.panel).to_contain_text("1.png")
    screen.press("j")
    expect(screen.page.locator(".stage img")).to_be_visible()
    expect(screen.page.locator(".notice")).to_be_hidden()


def test_reviews_that_cannot_be_saved_are_taken_back_and_the_page_recovers(screen):
    screen.log([photo(1, 8), photo(2, 4)])
    screen.open("cracks")
    expect(screen.panel).to_contain_text("1.png")
    screen.page.route("**/api/**", lambda route: route.abort())
    screen.press("n")
    screen.answer("wet")
    screen.press("c")
    expect(screen.page.locator("#banner")).to_contain_text("No contact")
    expect(screen.panel).to_contain_text("cannot be shown")
    expect(screen.page.locator("#toast")).to_contain_text("Not saved")
    expect(screen.rows.first).not_to_contain_text(re.compile("confirmed|✎"))
    screen.page.unroute("**/api/**")
    expect(screen.panel).to_contain_text("2.png")
    screen.press("k", "n")
    expect(screen.page.locator("dialog input")).to_have_value("wet")
    screen.press("Enter")
    assert [(crack.review, crack.note) for crack in screen.saved()] == [
        ("unreviewed", "wet"),
        ("unreviewed", ""),
    ]


def test_a_decision_made_while_its_picture_loads_is_not_overruled(screen):
    screen.log([photo(1, 8)], script=Script(copies=2))
    held = []
    screen.page.route("**/api/picture*", lambda route: held.append(route))
    with screen.page.expect_response("**/api/frame?*"):
        screen.open("cracks")
    with screen.page.expect_response("**/api/frame?*"):
        screen.rows.last.click()
    screen.press("c")
    expect(screen.page.locator("#progress")).to_have_text("1 of 2 reviewed")
    for route in held:
        route.continue_()
    expect(screen.panel).to_contain_text("2 cracks in this picture")
    screen.press("Shift+X")
    assert [crack.review for crack in screen.saved()] == ["rejected", "confirmed"]


def test_a_frame_beyond_the_loaded_list_stays_on_show(screen):
    far, *_ = screen.log([photo(0), *(photo(n, dark=True) for n in range(1, 101))])
    screen.open("frames", frame=far["frame"])
    expect(screen.panel.locator(".source")).to_have_text("0.png")
    screen.log([photo(101, 4)])
    expect(screen.rows.first).to_contain_text("101.png")
    assert far["frame"] in screen.page.url


def test_the_list_keeps_its_place_when_the_selected_row_leaves_it(screen):
    screen.log([photo(n, 12 - 2 * n) for n in range(3)])
    screen.open("cracks")
    expect(screen.rows).to_have_count(3)
    screen.press("j")
    expect(screen.panel).to_contain_text("1.png")
    screen.press("Shift+X")
    screen.saved()
    screen.log([photo(3, 3)])
    expect(screen.rows.last).to_contain_text("3.png")
    screen.press("j")
    expect(screen.panel).to_contain_text("2.png")


def test_a_link_opens_a_surface_beyond_the_first_hundred(screen):
    screen.log([photo(n, dark=True) for n in range(101)])
    screen.merge()
    [last] = column(screen.data, f"SELECT id FROM surfaces WHERE survey = '{screen.survey}' AND number = 101")
    screen.open("mosaic", surface=last)
    expect(screen.panel.locator(".source")).to_have_text("100.png")
    expect(screen.highlighted).to_contain_text("100.png")
    expect(screen.highlighted).to_be_in_viewport()
    screen.open("mosaic", surface="gone")
    expect(screen.panel.locator(".source")).to_have_text("0.png")


class InTwoPieces(Script):
    def inspect(self, frame):
        left = np.arange(frame.grey.shape[1]) < 270
        traces = [self._trace((frame.grey < 100) & side) for side in (left, ~left)]
        return replace(super().inspect(frame), cracks=measure_cracks(frame.grey, traces, frame.scale))


@pytest.mark.parametrize("wide_from_px", [130, 330])
def test_w_goes_to_the_widest_piece_of_a_merged_crack(screen, wide_from_px):
    first, *others = overlapping()
    grey = first.grey.copy()
    grey[218:226, wide_from_px : wide_from_px + 80] = 40
    [record] = screen.log([frame_of(grey, first.source, scale=first.scale)], script=InTwoPieces())
    screen.log(others)
    screen.merge()
    screen.open("frames", frame=record["frame"])
    expect(screen.panel).to_contain_text("1 crack in this picture")
    screen.press("ArrowRight", "w")
    image = screen.page.locator(".stage img")
    expect(image).to_have_attribute("style", re.compile(r"scale\(3\)"))
    stage, picture = screen.page.locator(".stage").bounding_box(), image.bounding_box()
    middle_px = (stage["x"] + stage["width"] / 2 - picture["x"]) / 3
    assert middle_px == pytest.approx(wide_from_px + 40, abs=45)


def test_merging_another_survey_leaves_the_page_as_it_is(screen):
    screen.log([photo(1, 5)])
    log_frames(screen.data, [photo(2)], survey="neighbour")
    screen.open("frames")
    expect(screen.panel).to_contain_text("1.png")
    screen.press("ArrowRight")
    screen.merge("neighbour")
    screen.await_pulse()
    expect(screen.panel.locator(".crack")).to_be_visible()


def test_a_merge_is_shown_once_the_line_being_drawn_is_finished(screen):
    screen.log([photo(1, 5)])
    screen.open("cracks")
    expect(screen.panel).to_contain_text("1.png")
    screen.press("d")
    screen.click_picture(30, 103)
    screen.merge()
    screen.await_pulse()
    expect(screen.page.locator(".hint")).to_be_visible()
    screen.click_picture(90, 103)
    screen.press("Enter")
    assert sorted(crack.review for crack in screen.saved()) == ["drawn", "unreviewed"]
    expect(screen.rows.filter(has_text="C1")).to_have_count(1)


def test_the_list_of_frames_follows_an_undo(screen):
    first, _ = screen.log([photo(1, 8), photo(2, 4)])
    screen.open("frames")
    expect(screen.panel).to_contain_text("1.png")
    screen.press("ArrowRight", "c", "j")
    expect(screen.panel).to_contain_text("2.png")
    screen.press("u")
    expect(screen.panel).to_contain_text("1.png")
    expect(screen.highlighted).to_contain_text("1.png")
    assert first["frame"] in screen.page.url


def test_the_list_of_frames_follows_the_views_of_a_merged_crack(screen):
    screen.log(overlapping())
    screen.merge()
    screen.open("frames")
    screen.panel.locator(".brief").click()
    for n in range(3):
        screen.panel.locator("button.chip").nth(n).click()
        expect(screen.panel.locator(".source")).to_have_text(f"wall/{n}.png")
        screen.press("ArrowRight")
        expect(screen.highlighted).to_contain_text(f"{n}.png")


def test_a_reused_grade_name_is_coloured_by_ones_own_table_as_in_the_report(screen, tmp_path):
    ours = {"grades": ["CS1", "CS2", "CS3", "CS4"], "limits_mm": [0.1, 0.2, 2.0]}
    data, config, report = tmp_path / "data", tmp_path / "config.toml", tmp_path / "report.html"
    config.write_text(f"[severity.tables.ours]\ngrades = {ours['grades']}\nlimits_mm = {ours['limits_mm']}")
    log_frames(data, [photo(1, 8)], severity={"table": "ours", "tables": {"ours": ours}})
    with viewer(data, "--config", str(config)) as (url, _):
        screen.page.goto(url)
        expect(screen.rows.get_by_text("CS3")).to_have_class("badge middle")
        screen.page.goto("about:blank")  # or its last requests would fail as this viewer stops
    edge_survey("report", "--data", data, "--config", config, "--out", report)
    assert set(re.findall(r'class="badge (\w+)">CS3<', report.read_text())) == {"middle"}


def test_a_filter_that_no_longer_matches_is_shown_and_can_be_cleared(screen):
    screen.log([photo(1, 8)])
    screen.open("cracks", severity="")
    expect(screen.page.get_by_label("Severity").locator(":checked")).to_have_text("No severity")
    screen.page.get_by_label("Severity").select_option(label="Any severity")
    expect(screen.rows).to_have_count(1)


def test_cancelling_the_distance_puts_the_ruler_away(screen):
    screen.log([photo(1)])
    screen.open("frames")
    expect(screen.panel).to_contain_text("1.png")
    screen.press("s")
    screen.click_picture(12, 30)
    screen.click_picture(212, 30)
    screen.page.get_by_role("button", name="Cancel").click()
    expect(screen.page.locator(".hint")).to_be_hidden()


def test_a_page_opened_before_its_survey_began_fills_in(screen):
    screen.open("frames")
    expect(screen.page.locator("main")).to_contain_text("holds no survey")
    screen.log([photo(1)])
    expect(screen.panel).to_contain_text("1.png")


def test_names_and_notes_stay_text(screen):
    screen.survey = markup = '<b id="planted">a & b?c=#%20 "ü"'
    screen.log([photo(1, 4, f"{markup}/{markup}!/{markup}.png")])
    screen.page.goto(screen.url)
    expect(screen.page.locator("tr", has_text=markup)).to_contain_text(re.compile("1 CS2.*0 of 1 reviewed"))
    screen.page.get_by_role("link", name=markup).click()
    expect(screen.rows).to_contain_text([f"{markup}! · {markup}.png"])
    screen.press("n")
    screen.answer(markup)
    expect(screen.panel.locator(".note")).to_have_text(markup)
    expect(screen.page.locator("#planted")).to_have_count(0)


def test_every_page_of_a_survey_without_cracks_says_so(screen):
    screen.survey = "sound"
    screen.open("cracks")
    for key, words in {
        "1": "No cracks",
        "3": "Not merged",
        "4": "No positions",
        "5": "Nothing to retake",
    }.items():
        screen.press(key)
        expect(screen.page.locator("main")).to_contain_text(words)
    screen.survey = "unknown"
    screen.open("cracks")
    expect(screen.page.locator("main")).to_contain_text("its surveys are: 'sound'")


def test_a_page_of_another_site_gets_nothing(screen):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    [record] = screen.log([photo(1, 4)])
    body = {"frame_id": record["frame"], "crack_ids": [record["cracks"][0]["id"]], "state": "rejected"}
    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        screen.page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    attempts = """async ([url, body]) => {
        const headers = { "Content-Type": "application/json" };
        const json = { method: "POST", body: JSON.stringify(body), headers };
        await fetch(url + "api/state", { ...json, mode: "no-cors" }).catch(() => {});
        const image = Object.assign(new Image(), { src: url + "api/picture?id=" + body.frame_id });
        const tries = [fetch(url + "api/surveys"), fetch(url + "api/state", json), image.decode()];
        return (await Promise.allSettled(tries)).map(({ status }) => status);
    }"""
    assert screen.page.evaluate(attempts, [screen.url, body]) == ["rejected"] * 3
    assert column(screen.data, f"SELECT id FROM reviews WHERE survey = '{screen.survey}'") == []
