import pytest

from edge.config import load_config
from edge.errors import UsageError
from edge.records.crack import Crack, Millimetres, width_text


def table(tmp_path, text):
    (tmp_path / "c.toml").write_text(f"[severity]\n{text}")
    return load_config(tmp_path / "c.toml").severity.chosen


@pytest.mark.parametrize(
    ("name", "grades"),
    [
        ("aashto-reinforced", {0.29: "CS1", 0.3: "CS2", 1.27: "CS2", 1.28: "CS3"}),
        ("aashto-prestressed", {0.09: "CS1", 0.1: "CS2", 0.24: "CS3"}),
        ("aci-224r-deicing", {0.18: "within", 0.19: "exceeds"}),
        ("eurocode-2-exposed", {0.3: "within", 0.31: "exceeds"}),
    ],
)
def test_built_in_limits(tmp_path, name, grades):
    chosen = table(tmp_path, f'table = "{name}"')
    assert {width_mm: chosen.grade(width_mm) for width_mm in grades} == grades


@pytest.mark.parametrize(("uncertainty_mm", "text"), [(0.204, "under 0.31 mm"), (0.2, "under 0.30 mm")])
def test_an_upper_bound_is_never_rounded_down(uncertainty_mm, text):
    mm = Millimetres(50, 0.1, 0.1, uncertainty_mm, uncertainty_mm, resolved=False)
    assert width_text(Crack([], [], 1, 100, 0.2, 0.2, [0, 0], 0.4, 0, "", False, mm).as_record()) == text


def test_a_table_of_ones_own(tmp_path):
    chosen = table(
        tmp_path, 'table = "ours"\ntables.ours = {grades = ["ok", "note", "fix"], limits_mm = [0.1, 0.3]}'
    )
    assert [chosen.grade(width_mm) for width_mm in (0.1, 0.2, 5)] == ["ok", "note", "fix"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('table = "aci"', "no table 'aci'; choose one of aashto-reinforced"),
        ('tables.a = {grades = ["x", "y", "z"], limits_mm = [0.3, 0.1]}', "rising"),
        ('tables.a = {grades = ["x"], limits_mm = [0.3]}', "need 2 different names"),
        ('tables.aci-224r-dry = {grades = ["x", "y"], limits_mm = [9]}', "built-in"),
    ],
)
def test_a_wrong_table_is_refused(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        table(tmp_path, text)
