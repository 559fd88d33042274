-- Format 2, as a change to format 1.

-- The age of data belongs to a segment. Format 1 kept one age for a model, which is that of a full load.
UPDATE records SET doc = json_set(json_remove(doc, '$.loaded'), '$.segments',
    json_array(json_object('end', 9223372036854775807, 'built', json('true'), 'confirmed', doc ->> 'loaded')))
WHERE kind = 'model' AND doc ->> 'loaded' IS NOT NULL;
