-- The project file. Every table has an id that is never reused, which undo relies on.
-- Columns called metadata hold a JSON object of the user's own.

CREATE TABLE speaker (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    metadata TEXT NOT NULL DEFAULT '{}'
);

-- One scanner visit, probe placement or gluing of coils.
CREATE TABLE session (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    speaker INTEGER NOT NULL REFERENCES speaker,
    name TEXT NOT NULL,
    modality TEXT CHECK (modality IN ('mri', 'ultrasound', 'ema')),
    mm_per_pixel REAL,
    facing TEXT CHECK (facing IN ('left', 'right')),
    -- The apex of the ultrasound fan in pixels, if the user has set it.
    probe_x REAL,
    probe_y REAL,
    -- Samples a second, for coil files that have no times.
    rate REAL,
    -- JSON: the coil map, axes, unit, head correction and bite plane.
    coil_setup TEXT,
    -- JSON: the palate and pharynx wall as lists of points by name, in the coils' millimetres or the
    -- scans' pixels. NaN marks a gap.
    outlines TEXT,
    -- Whether the true palate may lie higher.
    lower_bound INTEGER NOT NULL DEFAULT 0,
    metadata TEXT NOT NULL DEFAULT '{}',
    -- JSON: the tongue coils' measured millimetres from the tip.
    coil_distances TEXT
);

-- A scan or a coil recording. The file stays where it is and is never written to.
CREATE TABLE recording (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES session,
    -- With forward slashes, and relative to the project unless it is on another drive.
    path TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    frames INTEGER NOT NULL,
    -- The view on show; null for a coil recording.
    view INTEGER REFERENCES view,
    metadata TEXT NOT NULL DEFAULT '{}',
    -- Seconds added to the file's own times to put them on the clock of its sound and labels.
    audio_offset REAL NOT NULL DEFAULT 0
);
CREATE INDEX recordings_of_session ON recording (session);

-- The pixel grid through a scan on which someone traced.
CREATE TABLE view (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recording,
    height INTEGER NOT NULL,
    width INTEGER NOT NULL,
    -- JSON, for a volume: the grid in scanner millimetres, and how the user got there from the
    -- midsagittal plane, which is the recording's first view.
    plane TEXT,
    slice TEXT
);
CREATE INDEX views_of_recording ON view (recording);

-- One person's pass over the scans.
CREATE TABLE tracing_set (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    metadata TEXT NOT NULL DEFAULT '{}'
);

-- The user's own structures.
CREATE TABLE structure (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL CHECK (kind IN ('curve', 'point')),
    steady INTEGER NOT NULL,
    contour TEXT
);

-- An untraced structure has no row.
CREATE TABLE tracing (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tracing_set INTEGER NOT NULL REFERENCES tracing_set,
    view INTEGER NOT NULL REFERENCES view,
    frame INTEGER NOT NULL,
    structure TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('draft', 'traced', 'not visible', 'rejected')),
    origin TEXT NOT NULL CHECK (origin IN ('hand', 'tracked', 'imported')),
    -- Packed little-endian records: x and y in the view's pixels (float64), confidence (float32),
    -- pinned and inferred (a byte each).
    points BLOB NOT NULL,
    -- If it is tracked: its mean expected error, and a digest of the traced frames it came from.
    error_mm REAL,
    made_from INTEGER,
    UNIQUE (view, tracing_set, frame, structure)
);

CREATE INDEX tracings_by_people ON tracing (view, tracing_set, frame) WHERE origin != 'tracked';
CREATE INDEX tracings_not_traced ON tracing (view, tracing_set) WHERE state != 'traced';

-- A labelled interval of a recording, in seconds.
CREATE TABLE token (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recording,
    tier TEXT NOT NULL,
    start REAL NOT NULL,
    stop REAL NOT NULL,
    label TEXT NOT NULL,
    word TEXT,
    repetition INTEGER,
    excluded_because TEXT
);
CREATE INDEX tokens_of_recording ON token (recording, tier, start);

-- The rigid movement from one named coordinate frame to another, in millimetres.
CREATE TABLE transform (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    degrees REAL NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    UNIQUE (source, target)
);

-- Gets a new id whenever a speaker's contours change in one set or, with no set, in all of them.
CREATE TABLE revision (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    speaker INTEGER NOT NULL REFERENCES speaker,
    tracing_set INTEGER REFERENCES tracing_set
);

-- An alignment, a model, a tongue model or the animation's settings, with the inputs that it was made from.
CREATE TABLE result (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    speaker INTEGER NOT NULL REFERENCES speaker,
    tracing_set INTEGER NOT NULL REFERENCES tracing_set,
    kind TEXT NOT NULL,
    inputs TEXT NOT NULL,
    details TEXT NOT NULL,
    arrays BLOB,
    UNIQUE (speaker, tracing_set, kind)
);

-- The history. Each table above also has a table `other_<name>`, which holds, for each edit, the
-- version of its rows that is not in force: the old one or, once it is undone, the new one.
CREATE TABLE edit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    -- 0 if in force, 1 if it can be redone, and 2 while its rows wait to be swept away.
    undone INTEGER NOT NULL DEFAULT 0,
    -- Where it was made, if on one picture.
    view INTEGER,
    frame INTEGER,
    -- For a step of tracking: how many of the tracings that it replaced are still kept.
    replaced INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX edits_by_state ON edit (undone);
CREATE INDEX edits_that_replaced ON edit (replaced) WHERE replaced > 0;
