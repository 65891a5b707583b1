-- Every chunk of a table, or one, with the facts for the gate. This locks none of the user's tables.
SELECT
    root.oid,
    root.schema,
    root.name,
    root.oid::regclass::text AS label,
    bound,
    lower,
    upper,
    mark.last_reason,
    mark.last_message,
    mark.last_write::text,
    jsonb_build_object(
        'is_default', bound = 'DEFAULT',
        'is_closed', is_closed,
        'is_due', is_due,
        'is_held', is_held,
        'is_logged', members.is_logged,
        'has_dependents', EXISTS (
            SELECT FROM pg_depend d
            LEFT JOIN pg_rewrite rule ON classid = 'pg_rewrite'::regclass AND rule.oid = objid
            LEFT JOIN pg_constraint fk
                ON classid = 'pg_constraint'::regclass AND fk.oid = objid AND fk.contype = 'f'
            WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (members.oids)
                AND coalesce(rule.ev_class, fk.conrelid) <> ALL (members.oids)
        ),
        'publishes_truncate', EXISTS ({truncating}),
        'mark', CASE WHEN mark.id IS NOT NULL THEN
            jsonb_build_object('id', mark.id, 'lsn', mark.lsn, 'signature', mark.signature)
        END,
        'signature', latest.signature,
        'is_dirty', EXISTS (
            SELECT FROM tightwire_tiering.dirty WHERE relation = ANY (members.oids)
        )
    ) AS facts
FROM tightwire_tiering.present root
LEFT JOIN tightwire_tiering.mark ON mark.chunk = root.oid
CROSS JOIN LATERAL (
    SELECT
        array_agg(c.oid) AS oids,
        bool_and(c.relkind = 'p' OR (c.relkind = 'r' AND c.relpersistence = 'p')) AS is_logged,
        -- A catalog row's xmin changes with the row, even if it is changed back.
        string_agg(format(
            '%%s file %%s class %%s attached %%s trigger %%s %%s function %%s columns %%s',
            c.oid, c.relfilenode, c.xmin, link.xmin, t.oid, t.xmin, f.xmin,
            ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum)
        ), ', ' ORDER BY c.oid) AS versions
    FROM ({tree}) tree
    JOIN pg_class c ON c.oid = tree.oid
    JOIN pg_inherits link ON link.inhrelid = c.oid
    LEFT JOIN pg_trigger t ON t.tgrelid = c.oid AND t.tgname = 'tightwire_tiering'
    LEFT JOIN pg_proc f ON f.oid = t.tgfoid
) members
CROSS JOIN encode(
    sha256(((SELECT system_identifier FROM pg_control_system()) || ' ' || versions)::bytea), 'hex'
) latest(signature)
WHERE root.parent = %(table)s::oid AND (root.oid = %(chunk)s::oid OR %(chunk)s::oid IS NULL)
ORDER BY ends_at, label
