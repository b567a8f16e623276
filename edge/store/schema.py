"""The tables of log.db. A change is a new entry in MIGRATIONS; a released entry is never edited."""

from pathlib import Path

from sqlite_utils import Database

from edge.errors import InputError

APPLICATION_ID = int.from_bytes(b"edge", "big")

# The large columns come last, so that a query of the others need not read them.
_FIRST_FORMAT = """
CREATE TABLE frames (
    id TEXT PRIMARY KEY NOT NULL,
    number INTEGER NOT NULL UNIQUE,
    device TEXT NOT NULL,
    survey TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    supersedes TEXT,
    captured_at TEXT,
    logged_at TEXT NOT NULL,
    source TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    latitude REAL,
    longitude REAL,
    x_m REAL,
    y_m REAL,
    chainage_m REAL,
    model TEXT NOT NULL,
    calibration TEXT,
    picture_width_px INTEGER NOT NULL,
    picture_height_px INTEGER NOT NULL,
    mm_per_px REAL,
    scale_source TEXT,
    finest_crack_mm REAL,
    verdict TEXT NOT NULL,
    coverage REAL NOT NULL,
    crack_count INTEGER NOT NULL,
    crack_share REAL NOT NULL,
    hull_share REAL NOT NULL,
    severity_table TEXT,
    min_c REAL,
    max_c REAL,
    thermal_status TEXT,
    thermal_finding_count INTEGER,
    thinned INTEGER NOT NULL,
    picture TEXT,
    content_sha256 TEXT,
    method TEXT,
    record TEXT NOT NULL
);
CREATE INDEX frames_by_content ON frames (survey, content_sha256, number);
CREATE INDEX frames_at_a_glance ON frames (
    survey, number, id, source, picture, verdict, coverage, mm_per_px, simulated, logged_at,
    latitude, longitude, x_m, y_m, chainage_m, device, captured_at, crack_count
);
CREATE INDEX frames_by_picture ON frames (picture);
CREATE INDEX frames_by_superseded ON frames (supersedes) WHERE supersedes IS NOT NULL;

CREATE TABLE cracks (
    id TEXT NOT NULL,
    frame_id TEXT NOT NULL REFERENCES frames (id),
    number INTEGER NOT NULL,
    confidence REAL NOT NULL,
    severity TEXT,
    severity_from TEXT,
    severity_to TEXT,
    pattern TEXT,
    orientation_deg REAL,
    light_filled INTEGER,
    widest_x_px REAL,
    widest_y_px REAL,
    length_px REAL NOT NULL,
    width_px REAL,
    max_width_px REAL,
    length_mm REAL,
    width_mm REAL,
    max_width_mm REAL,
    width_uncertainty_mm REAL,
    max_width_uncertainty_mm REAL,
    width_under_mm REAL,
    thermal_contrast_c REAL,
    record TEXT NOT NULL,
    paths_px TEXT NOT NULL,
    widths_px TEXT NOT NULL,
    PRIMARY KEY (frame_id, number)
);
-- Listing, sorting and counting a survey's cracks reads only this, never their paths.
CREATE INDEX cracks_at_a_glance ON cracks (
    frame_id, number, severity, confidence, max_width_mm, width_under_mm, max_width_px, length_mm, length_px,
    id, severity_from, severity_to, pattern, orientation_deg, light_filled, widest_x_px, widest_y_px,
    width_px, width_mm, width_uncertainty_mm, max_width_uncertainty_mm
);

CREATE TABLE alerts (
    id TEXT PRIMARY KEY NOT NULL,
    frame_id TEXT NOT NULL,
    survey TEXT NOT NULL,
    kind TEXT NOT NULL,
    message TEXT NOT NULL
);
CREATE INDEX alerts_by_frame ON alerts (frame_id);

CREATE VIEW current_frames AS
    SELECT * FROM frames WHERE NOT EXISTS (SELECT 1 FROM frames newer WHERE newer.supersedes = frames.id);
CREATE VIEW current_cracks AS
    SELECT cracks.* FROM cracks JOIN current_frames ON current_frames.id = cracks.frame_id;

CREATE TABLE surfaces (
    id TEXT PRIMARY KEY NOT NULL,
    survey TEXT NOT NULL,
    number INTEGER NOT NULL,
    merged_at TEXT NOT NULL,
    last_crack_number INTEGER NOT NULL,
    frame_count INTEGER NOT NULL,
    width_px INTEGER NOT NULL,
    height_px INTEGER NOT NULL,
    mm_per_px REAL,
    scale_source TEXT,
    area_m2 REAL,
    judged_area_m2 REAL,
    coverage REAL NOT NULL,
    misfit_px REAL,
    apart_because TEXT,
    holes TEXT NOT NULL,
    mosaic BLOB,
    UNIQUE (survey, number)
);

CREATE TABLE placements (
    frame_id TEXT PRIMARY KEY NOT NULL,
    survey TEXT NOT NULL,
    surface_id TEXT NOT NULL REFERENCES surfaces (id),
    homography TEXT NOT NULL,
    outline_px TEXT NOT NULL
);
CREATE INDEX placements_by_surface ON placements (surface_id);

CREATE TABLE merged_cracks (
    id TEXT PRIMARY KEY NOT NULL,
    survey TEXT NOT NULL,
    surface_id TEXT NOT NULL REFERENCES surfaces (id),
    number INTEGER NOT NULL,
    frame_id TEXT NOT NULL,
    sighting_id TEXT NOT NULL,
    sighting_count INTEGER NOT NULL,
    rejected INTEGER NOT NULL,
    doubtful INTEGER NOT NULL,
    confidence REAL NOT NULL,
    agreement REAL,
    severity TEXT,
    severity_from TEXT,
    severity_to TEXT,
    pattern TEXT,
    orientation_deg REAL,
    light_filled INTEGER,
    widest_x_px REAL,
    widest_y_px REAL,
    length_px REAL NOT NULL,
    width_px REAL,
    max_width_px REAL,
    length_mm REAL,
    width_mm REAL,
    max_width_mm REAL,
    width_uncertainty_mm REAL,
    max_width_uncertainty_mm REAL,
    width_under_mm REAL,
    record TEXT NOT NULL,
    paths_px TEXT NOT NULL,
    widths_px TEXT NOT NULL
);
CREATE INDEX merged_cracks_by_surface ON merged_cracks (surface_id, number);
CREATE INDEX merged_cracks_by_frame ON merged_cracks (frame_id);

CREATE TABLE sightings (
    frame_id TEXT NOT NULL,
    sighting_id TEXT NOT NULL,
    crack_id TEXT NOT NULL REFERENCES merged_cracks (id),
    survey TEXT NOT NULL,
    PRIMARY KEY (frame_id, sighting_id, crack_id)
) WITHOUT ROWID;
CREATE INDEX sightings_by_crack ON sightings (crack_id);

CREATE TABLE reviews (
    id TEXT PRIMARY KEY NOT NULL,
    survey TEXT NOT NULL,
    frame_id TEXT NOT NULL,
    crack_id TEXT,
    kind TEXT NOT NULL,
    made_at TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX reviews_by_frame ON reviews (frame_id);

-- These two are derived: each frame that has reviews, and all its cracks, as the reviews leave them.
CREATE TABLE reviewed_frames (
    frame_id TEXT PRIMARY KEY NOT NULL,
    survey TEXT NOT NULL,
    verdict TEXT NOT NULL,
    mm_per_px REAL,
    scale_source TEXT,
    finest_crack_mm REAL,
    scale_changed_at TEXT
);
CREATE TABLE reviewed_cracks AS
    SELECT CAST('' AS TEXT) AS survey, CAST('' AS TEXT) AS review, CAST('' AS TEXT) AS note, * FROM cracks;
CREATE UNIQUE INDEX reviewed_cracks_by_frame ON reviewed_cracks (frame_id, number);

CREATE TABLE ledger (
    device TEXT NOT NULL,
    log TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    frame_id TEXT NOT NULL,
    PRIMARY KEY (device, log, sequence, frame_id)
) WITHOUT ROWID;

CREATE TABLE pending (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    survey TEXT NOT NULL,
    content_sha256 TEXT NOT NULL,
    photograph INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    unfinished_tries INTEGER NOT NULL DEFAULT 0,
    picture TEXT NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX pending_by_picture ON pending (picture);
CREATE INDEX pending_by_content ON pending (content_sha256);

CREATE TABLE outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    broker TEXT NOT NULL,
    id TEXT NOT NULL,
    topic TEXT NOT NULL,
    priority INTEGER NOT NULL,
    refusals INTEGER NOT NULL DEFAULT 0,
    refusal TEXT,
    payload BLOB NOT NULL,
    UNIQUE (broker, id)
);
CREATE INDEX outbox_in_order ON outbox (broker, refusals, priority, number);

CREATE TABLE commands (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE);

CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('log', lower(hex(randomblob(6))));
"""

MIGRATIONS = [_FIRST_FORMAT]


def migrate(db: Database, path: Path) -> None:
    """Bring a log up to date in one transaction, so that a kill leaves the old format or the new."""
    if _version(db, path) == len(MIGRATIONS):
        return
    db.enable_wal()
    db.execute("BEGIN IMMEDIATE")
    for script in MIGRATIONS[_version(db, path) :]:  # another process may have got here first
        db.executescript(script)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.commit()


def _version(db: Database, path: Path) -> int:
    version, application_id, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application_id != APPLICATION_ID:
        raise InputError(f"{path} is some other program's database: give another folder with --data")
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path} has format {version}, newer than format {len(MIGRATIONS)} that this version knows: "
            "upgrade edge-capture"
        )
    return int(version)
