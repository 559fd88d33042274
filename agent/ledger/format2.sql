-- Format 2, as a change to format 1.

-- The name by which the agent marks its models.
CREATE TABLE installation (id TEXT NOT NULL);
INSERT INTO installation VALUES (lower(hex(randomblob(8))));

-- The age of data belongs to a segment. Format 1 kept one age for a model, which is that of a full load.
UPDATE records SET doc = json_set(json_remove(doc, '$.loaded'), '$.segments', json_array(json_object(
    'end', 9223372036854775807, 'days', json_object('from', 0, 'to', 2932896), 'built', json('true'), 'confirmed', doc ->> 'loaded')))
WHERE kind = 'model' AND doc ->> 'loaded' IS NOT NULL;
-- Without last_build, the next check reads the segments.
UPDATE records SET doc = json_remove(doc, '$.last_build', '$.submitted') WHERE kind = 'model';

-- That a table was asked about today is now one of the things that are known of it.
UPDATE records SET kind = 'source', doc = json_object('use', json_object('today', max(ifnull(doc ->> 'direct', ''), ifnull(doc ->> 'joined', ''))))
WHERE kind = 'live';

-- A shape's rows are compared with pushdown's, on a query that one of the agent's indexes has answered.
-- hit_sample holds literals, as sample does. It is emptied once it has been used.
ALTER TABLE shapes ADD COLUMN hit_sample  TEXT NOT NULL DEFAULT '';
ALTER TABLE shapes ADD COLUMN user        TEXT NOT NULL DEFAULT '';
ALTER TABLE shapes ADD COLUMN compared    TEXT NOT NULL DEFAULT '';
ALTER TABLE shapes ADD COLUMN compared_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE shapes ADD COLUMN compare_note TEXT NOT NULL DEFAULT '';

-- Format 1 took some ids from Kylin's text of a query. Such a shape moves to its present id when its query is next seen.
CREATE TABLE former_ids (
    project TEXT NOT NULL COLLATE NOCASE,
    former  INTEGER NOT NULL,
    id      INTEGER, -- NULL until it has moved
    PRIMARY KEY (project, former)
);
INSERT INTO former_ids SELECT project, id, NULL FROM shapes;

-- Who has run each shape, for `queries --user`.
CREATE TABLE users (
    project TEXT NOT NULL COLLATE NOCASE,
    shape   INTEGER NOT NULL,
    name    TEXT NOT NULL COLLATE NOCASE,
    last    INTEGER NOT NULL,
    PRIMARY KEY (project, shape, name)
) WITHOUT ROWID;
CREATE TRIGGER forget_users AFTER DELETE ON shapes BEGIN
    DELETE FROM users WHERE project = old.project AND shape = old.id;
END;
