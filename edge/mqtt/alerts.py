"""Decides which frames raise an alert. An alert needs more evidence than a mark on the map."""

from typing import Any

from edge.config.alerts import AlertSettings
from edge.errors import UsageError
from edge.records.counts import counted
from edge.records.crack import grade_text, length_text, max_width_text
from edge.records.result import AlertFacts, Record
from edge.records.severity import SeverityTable
from edge.records.tiles import ADVICE


class AlertRules:
    def __init__(self, settings: AlertSettings, table: SeverityTable) -> None:
        if settings.min_severity not in (None, *table.grades):
            raise UsageError(
                f"alerts.min_severity is {settings.min_severity!r}, "
                f"but the grades of {table.name} are {', '.join(table.grades)}"
            )
        self._settings = settings
        self._table = table

    def crack_alerts(self, record: Record) -> list[dict[str, Any]]:
        """One alert for the worst of the cracks that pass every limit, or none."""
        cracks = [crack for crack in record["cracks"] if self.passes(crack)]
        if not cracks:
            return []
        worst = max(cracks, key=lambda crack: (crack["max_width_mm"] or 0, crack["max_width_px"] or 0))
        words = (
            f"crack {max_width_text(worst)} at its widest",
            f"{length_text(worst)} long",
            grade_text(worst),
        )
        return [_facts(record, "crack", ", ".join(filter(None, words)), worst)]

    def blind_alerts(self, record: Record, incomplete_in_a_row: int) -> list[dict[str, Any]]:
        """One alert as the rig goes blind, and no more until it has seen again."""
        if incomplete_in_a_row != self._settings.blind_after_frames:
            return []
        advice = [ADVICE[reason] for reason in record["tiles"]["unjudged"]][:1]
        run = f"{counted(incomplete_in_a_row, 'incomplete frame')} in a row"
        return [_facts(record, "blind", "; ".join([run, *advice]))]

    def passes(self, crack: dict[str, Any]) -> bool:
        """What is unknown or uncertain counts against the structure."""
        limits = self._settings
        grade = crack["severity_range"][-1] if crack["severity_range"] else crack["severity"]
        measures = [
            (crack["confidence"], limits.min_confidence),
            (crack["length_px"], limits.min_length_px),
            (crack["length_mm"], limits.min_length_mm),
            (_widest_mm(crack), limits.min_width_mm),
        ]
        if grade and limits.min_severity:
            measures.append((self._table.rank(grade), self._table.rank(limits.min_severity)))
        return all(value is None or value >= least for value, least in measures)


def _facts(record: Record, kind: str, text: str, crack: dict[str, Any] | None = None) -> dict[str, Any]:
    sizes = {name: crack and crack.get(name) for name in AlertFacts.model_fields}
    return sizes | {
        "id": f"{record['frame']}-{kind}",
        "kind": kind,
        "text": text,
        "crack": crack and crack["id"],
    }


def _widest_mm(crack: dict[str, Any]) -> float | None:
    """The most that the crack's width may be."""
    widest_mm: float | None = crack["width_under_mm"]
    if crack["max_width_mm"] is not None:
        widest_mm = crack["max_width_mm"] + crack["max_width_uncertainty_mm"]
    return widest_mm
