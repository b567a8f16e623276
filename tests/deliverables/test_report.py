import base64
import io
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from edge.records.frame import Frame
from edge.records.scale import Scale
from edge.survey.report.plan import Station, draw_plan
from tests.deliverables.surveys import photo, review
from tests.scripted import column, edge_survey, log_frames


class Page(HTMLParser):
    """What a reader sees, and the tags that it came in."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self._texts = html, [], []
        self.feed(re.sub("<style>.*?</style>", "", html, count=1, flags=re.DOTALL))
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self._texts.append(text)

    def all(self, name, style=None):
        return [found for tag, found in self.tags if tag == name and style in (None, found.get("class"))]

    def between(self, first, last):
        return self.text.partition(first)[2].partition(last)[0]

    def close_up(self, number):
        return Page(re.search(f'id="s1-{number}">(.*?)</section>', self.html, re.DOTALL)[1])


def report(data, *flags):
    out = data.parent / "report.html"
    result = edge_survey("report", "--data", data, "--out", out, *flags)
    assert result.exit_code == 0, result.output
    return Page(out.read_text("utf-8"))


def picture_of(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_it_says_what_was_found_what_was_not_seen_and_how(data, bridge):
    page = report(data, "--client", "County Roads", "--inspector", "The inspector")
    for words in [
        "Client County Roads Inspector The inspector Photographed 2027-01-02",
        "This survey of 6 frames found 4 cracks.",
        "The widest that could be measured is F1-1 on Pier 10, at 1.6",
        "Spalling, corrosion and delamination were not assessed",
        "There is no scale for 1 frame",
        "All 6 0.0025 m² 0.0005 m² 83.3% 0.10 mm",  # five frames of 22.4 mm square, one of them dark
        "5 Deck dark.png – 0% too dark",
        "CS1 under 0.3 mm CS2 0.3 to 1.27 mm CS3 over 1.27 mm",
        "Model scripted",
        "0.100 mm per pixel: given by the operator",
        "camera 52.200000°, 0.120000°",
        "not merged",
    ]:
        assert words in page.text
    links = [value for _, found in page.tags for key, value in found.items() if key in ("href", "src")]
    assert {link[:5] for link in links} == {"data:", "#s1-F"}


def test_cracks_are_grouped_by_element_and_severity_under_numbers_that_last(data, bridge):
    def listed():
        return re.findall(r"Deck|Pier \d+|F\d-\d", report(data).between("Schedule of cracks", "Close-ups"))

    assert listed() == ["Deck", "F6-1", "Pier 2", "F3-1", "F2-1", "Pier 10", "F1-1"]
    review(data, bridge[0], "state", "rejected")
    review(data, bridge[1], "state", "confirmed")
    assert listed() == ["Deck", "F6-1", "Pier 2", "F3-1", "F2-1"]
    assert "1 confirmed, 0 drawn by hand, and 1 rejected and left out. Not reviewed: 2" in report(data).text


def test_the_roughest_surface_keeps_a_close_up_small(data):
    grey = np.random.default_rng(0).integers(101, 256, (900, 1200), np.uint8)
    grey[400:440, 300:900] = 40
    Image.fromarray(grey).save(png := io.BytesIO(), "PNG")
    log_frames(data, [Frame(grey, png.getvalue(), ".png", "rough.png")])
    assert 30_000 < len(report(data).close_up("F1-1").html) < 75_000


def test_only_the_worst_get_close_ups(data, bridge):
    page = report(data, "--close-ups", 2)
    assert [found["id"] for found in page.all("section", "close-up")] == ["s1-F1-1", "s1-F3-1"]
    assert "The worst 2 of 4 cracks" in page.text


@pytest.mark.parametrize(
    ("scale", "width_mm"),
    [(Scale("given", 0.05), 0.8), (Scale("marker", 0.1, homography=(0.2, 0, 0, 0, 0.2, 0, 0, 0, 1)), 3.2)],
)
def test_a_ruler_laid_on_the_close_up_reads_the_cracks_width(data, scale, width_mm):
    log_frames(data, [photo(1, "a.png", 16, scale)])
    close_up = report(data).close_up("F1-1")
    image, [ring], bar = close_up.all("image")[1], close_up.all("circle"), close_up.all("rect")[1]
    grey = np.asarray(picture_of(image["href"]).convert("L"))
    units_per_px = float(image["height"]) / len(grey)
    mm_per_unit = float(re.findall(r"([\d.]+) mm", close_up.text)[1]) / float(bar["width"])
    dark = grey[:, int(float(ring["cx"]) / units_per_px)] < 100
    assert dark[int(float(ring["cy"]) / units_per_px)]
    assert dark.sum() * units_per_px * mm_per_unit == pytest.approx(width_mm, rel=0.07)


@pytest.mark.parametrize(
    ("frame", "said", "unsaid"),
    [
        (photo(1, "a.png"), "No cracks were found in this survey of 1 frame.", "Schedule"),
        (photo(1, "a.png", dark=True), "Nothing could be judged", "No cracks"),
        (photo(1, "a.png", 6, scale=None), "It has no scale", " mm "),
        (
            photo(1, "a.png", 6, Scale("given", 9), length_px=100),
            "wider than the limit of 0.3 mm",
            "no scale",
        ),
        (photo(1, "a.png", 6, simulated=True), "not from a real structure", "No cracks"),
    ],
)
def test_a_survey_that_lacks_something_says_so(data, frame, said, unsaid):
    log_frames(data, [frame])
    text = report(data).text
    assert (said in text, unsaid in text) == (True, False)


def test_a_cracked_frame_with_nothing_traced_is_not_passed_off_as_clear(data):
    log_frames(data, [photo(1, "a.png")])
    column(data, "UPDATE frames SET verdict = 'cracked', record = json_set(record, '$.verdict', 'cracked')")
    page = report(data)
    assert "No cracks were found for certain" in page.text
    assert "a.png" in page.between("Frames judged cracked in which no crack was traced", "Standard used")


def test_an_element_with_an_untraced_crack_is_not_said_to_have_none(data):
    log_frames(data, [photo(1, "pier/North/a.png", 6), photo(2, "pier/South/b.png")])
    assert "South – none found" in report(data).text
    column(data, "UPDATE frames SET verdict = 'cracked', record = json_set(record, '$.verdict', 'cracked')")
    assert "South – none for certain" in report(data).text


def test_a_lost_picture_spoils_only_its_own_entry(data, bridge):
    (data / bridge[0]["picture"]).unlink()
    (data / bridge[1]["picture"]).write_bytes(b"\x89PNG cut short")
    column(data, "UPDATE frames SET picture = '../../secret.png' WHERE number = 6")
    page = report(data)
    assert [len(page.close_up(f"F{n}-1").all("image")) for n in (1, 2, 3, 6)] == [0, 0, 2, 0]
    assert "The picture is missing" in page.close_up("F1-1").text
    assert str(data) not in page.html


def test_users_text_stays_text(data):
    name = '"><script>alert(1){{ 7 * 7 }}'
    closing = '</style></title>";}<b>'
    [record] = log_frames(
        data, [photo(1, f"x/{name}/{name}", 6, position={"chainage_m": 3.0})], survey=closing
    )
    review(data, record, "note", name)
    page = report(data, "--client", name, "--inspector", name)
    assert page.all("script") == page.all("b") == []
    assert page.html.count("</style>") == 1
    for words in (f"Client {name}", f"Element {name}", f"report {closing}", f"3.00 m {name}"):
        assert words in page.text


def test_a_merged_survey_counts_its_crack_and_its_area_once(data, wall):
    page = report(data)
    assert "This survey of 3 frames found 1 crack. The widest is C1" in page.text
    assert float(re.search(r"Area covered ([\d.]+)", page.text)[1]) == pytest.approx(0.09 * 0.04, rel=0.03)
    assert "not merged" not in page.text
    assert "surface 1 at 0.0" in page.text
    assert picture_of(page.all("image")[0]["href"]).size == pytest.approx((900, 400), abs=5)


def test_the_plan_colours_every_frame_that_shows_a_merged_crack(data, wall):
    column(
        data, "UPDATE frames SET record = json_set(record, '$.position', json_object('chainage_m', number))"
    )
    dots = [found["class"] for found in report(data).all("circle") if found["r"] == "6"]
    assert dots == ["middle"] * 3


def test_a_doubtful_crack_is_listed_and_not_counted(data, wall):
    column(data, "UPDATE merged_cracks SET doubtful = 1")
    page = report(data)
    assert "No cracks were found for certain" in page.text
    assert "Doubtful 1 crack" in page.between("Schedule of cracks", "Close-ups")


def test_a_table_of_ones_own_is_printed_from_the_config(data, tmp_path):
    tables = {"table": "ours", "tables": {"ours": {"grades": ["leave", "seal"], "limits_mm": [0.25]}}}
    log_frames(data, [photo(1, "a.png", 6)], severity=tables)
    assert "The table's limits are not in the log" in report(data).text
    config = tmp_path / "config.toml"
    config.write_text('[severity]\ntables.ours = { grades = ["leave", "seal"], limits_mm = [0.25] }')
    assert "leave up to 0.25 mm seal over 0.25 mm" in report(data, "--config", config).text


def test_without_a_name_each_survey_gets_a_chapter(data, bridge):
    log_frames(data, [photo(9, "x.png")], survey="tunnel")
    assert re.findall("<h1>(.*)</h1>", report(data).html) == ["bridge", "tunnel"]


def test_a_logo_keeps_its_transparency_and_a_bad_one_is_refused(data, bridge, tmp_path):
    Image.new("RGBA", (3000, 500)).save(tmp_path / "logo.png")
    logo = picture_of(report(data, "--logo", tmp_path / "logo.png").all("img")[0]["src"])
    assert (logo.size, logo.getpixel((0, 0))[3]) == ((900, 150), 0)
    (tmp_path / "logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    assert report(data, "--logo", tmp_path / "logo.svg").all("img")[0]["src"].startswith("data:image/svg+xml")
    for name in ("text.png", "text.svg"):
        (tmp_path / name).write_text("<p>not a picture</p>")
    for name in ("text.png", "text.svg", "absent.png"):
        result = edge_survey(
            "report", "--data", data, "--logo", tmp_path / name, "--out", tmp_path / "b.html"
        )
        assert (result.exit_code, name in result.stderr, (tmp_path / "b.html").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("first", "second", "right_m", "up_m"),
    [
        ({"latitude": 60, "longitude": 179.9995}, {"latitude": 60.0002, "longitude": -179.9995}, 55.6, 22.2),
        ({"x_m": 1, "y_m": 1}, {"x_m": 4, "y_m": 5}, 3, 4),
        ({"chainage_m": 100}, {"chainage_m": 350}, 250, 0),
    ],
)
def test_the_plan_is_to_the_scale_of_its_bar(first, second, right_m, up_m):
    plan = draw_plan([Station(first, "", "clear"), Station({}, "", "low"), Station(second, "", "high")])
    (_, x0, y0), (_, x1, y1) = plan.dots
    m_per_unit = float(plan.bar.text.removesuffix(" m")) / plan.bar.length
    assert ((x1 - x0) * m_per_unit, (y0 - y1) * m_per_unit) == pytest.approx((right_m, up_m), rel=0.01)
