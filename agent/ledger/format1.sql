-- Format 1. Times are milliseconds since 1970 by Kylin's clock, 0 for none; durations are milliseconds.

-- One JSON document for each model, open job, dropped index, live table, finding and cursor.
CREATE TABLE records (
    project TEXT NOT NULL COLLATE NOCASE,
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    doc     TEXT NOT NULL,
    PRIMARY KEY (project, kind, key)
);

-- sample is the only place in the ledger that holds SQL literals. It is empty once a shape has expired.
CREATE TABLE shapes (
    project       TEXT NOT NULL COLLATE NOCASE,
    id            INTEGER NOT NULL,
    runs          INTEGER NOT NULL DEFAULT 0,
    time          INTEGER NOT NULL DEFAULT 0,
    first         INTEGER NOT NULL DEFAULT 0,
    last          INTEGER NOT NULL DEFAULT 0,
    scanned_bytes INTEGER NOT NULL DEFAULT 0,
    scanned_rows  INTEGER NOT NULL DEFAULT 0,
    hits          INTEGER NOT NULL DEFAULT 0,
    hit_time      INTEGER NOT NULL DEFAULT 0,
    last_hit      INTEGER NOT NULL DEFAULT 0,
    reason        TEXT NOT NULL DEFAULT '',
    detail        TEXT NOT NULL DEFAULT '',
    model_id      TEXT NOT NULL DEFAULT '',
    model         TEXT NOT NULL DEFAULT '',
    index_id      INTEGER NOT NULL DEFAULT 0,
    decided       INTEGER NOT NULL DEFAULT 0,
    submitted     INTEGER NOT NULL DEFAULT 0,
    verified      INTEGER NOT NULL DEFAULT 0,
    proven        INTEGER NOT NULL DEFAULT 0,
    unserved      INTEGER NOT NULL DEFAULT 0,
    run           INTEGER NOT NULL DEFAULT 0, -- the last that saw it pushed down, or judged it
    sample        TEXT NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX shapes_by_time ON shapes (project, time);
-- It lists a project's rows in the order of the file, which is several times quicker to read.
CREATE INDEX shapes_by_project ON shapes (project);

-- A shape's earlier verdicts.
CREATE TABLE decisions (
    project TEXT NOT NULL COLLATE NOCASE,
    shape   INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    reason  TEXT NOT NULL,
    detail  TEXT NOT NULL,
    model   TEXT NOT NULL
);
CREATE INDEX decisions_by_shape ON decisions (project, shape);
CREATE TRIGGER keep_decision AFTER UPDATE OF reason ON shapes
WHEN old.reason <> '' AND (old.reason <> new.reason OR old.model <> new.model) BEGIN
    INSERT INTO decisions VALUES (old.project, old.id, old.decided, old.reason, old.detail, old.model);
END;
CREATE TRIGGER forget_decisions AFTER DELETE ON shapes BEGIN
    DELETE FROM decisions WHERE project = old.project AND shape = old.id;
END;

CREATE TABLE days (
    project       TEXT NOT NULL COLLATE NOCASE,
    day           INTEGER NOT NULL, -- such as 20270102
    pushdowns     INTEGER NOT NULL,
    pushdown_time INTEGER NOT NULL,
    hits          INTEGER NOT NULL,
    saved         INTEGER NOT NULL,
    PRIMARY KEY (project, day)
);

-- Rows add up.
CREATE TABLE payback (
    project      TEXT NOT NULL COLLATE NOCASE,
    model_id     TEXT NOT NULL,
    at           INTEGER NOT NULL,
    hits         INTEGER NOT NULL,
    saved        INTEGER NOT NULL,
    other_hits   INTEGER NOT NULL,
    reads        INTEGER NOT NULL,
    refresh_time INTEGER NOT NULL,
    build_time   INTEGER NOT NULL
);

-- journal and outcomes are only ever appended to. pending lists the entries that have no outcome yet.
CREATE TABLE journal (
    id       INTEGER PRIMARY KEY,
    project  TEXT NOT NULL COLLATE NOCASE,
    at       INTEGER NOT NULL,
    patience INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    action   TEXT NOT NULL
);
CREATE INDEX journal_by_time ON journal (project, at, id, kind);
CREATE TABLE outcomes (
    entry    INTEGER PRIMARY KEY REFERENCES journal,
    state    TEXT NOT NULL,
    note     TEXT NOT NULL,
    model_id TEXT NOT NULL,
    model    TEXT NOT NULL,
    job      TEXT NOT NULL
);
CREATE INDEX outcomes_by_model ON outcomes (model_id);
CREATE TABLE pending (entry INTEGER PRIMARY KEY REFERENCES journal);

CREATE TABLE runs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    started INTEGER NOT NULL,
    summary TEXT NOT NULL
);
