"""RFC 7946: a point for each row, where the camera was."""

from pathlib import Path

from edge.records.result import to_json
from edge.survey.exports.job import Job
from edge.survey.exports.tables import Table


def write_geojson(table: Table, job: Job, file: Path) -> None:
    unplaced = 0
    with file.open("w", encoding="utf-8") as stream:
        stream.write('{"type":"FeatureCollection","features":[')
        for place, row in enumerate(table.rows(job)):
            properties = dict(zip(table.columns, row, strict=True))
            # No third coordinate: it would have to be above the ellipsoid, and cameras' altitudes are not.
            coordinates = [properties.pop("longitude"), properties.pop("latitude")]
            point = None if None in coordinates else {"type": "Point", "coordinates": coordinates}
            unplaced += point is None
            properties["position_of"] = "camera" if point else None
            feature = {"type": "Feature", "id": properties["id"], "geometry": point, "properties": properties}
            stream.write(f"{',' if place else ''}\n{to_json(feature)}")
        stream.write("\n]}\n")
    job.remarks.append("Each point is where the camera was, not a point on the surface.")
    if unplaced:
        job.remarks.append(
            f"Without latitude and longitude, and so without geometry: {unplaced} of the {table.name}."
        )
