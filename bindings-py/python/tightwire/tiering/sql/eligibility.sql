-- The facts that decide whether a table can have a policy.
SELECT
    root.relkind = 'p' AS is_partitioned,
    -- Both are null unless the table is partitioned by range on one column.
    key.attname AS key_column,
    key.atttypid::regtype::text AS key_type,
    pg_get_partkeydef(root.oid) AS key,
    (
        SELECT min(c.oid::regclass::text) FROM ({tree}) tree JOIN pg_class c USING (oid)
        WHERE NOT pg_has_role(c.relowner, 'USAGE')
    ) AS not_owned,
    current_user AS role,
    (
        SELECT min(parent::text) FROM tightwire_tiering.policy
        WHERE parent <> root.oid AND (
            parent IN (SELECT oid FROM ({tree}) tree)
            OR parent IN (SELECT relid FROM pg_partition_ancestors(root.oid))
        )
    ) AS overlapping,
    ARRAY(
        SELECT format('ALTER PUBLICATION %%I SET (publish = %%L)', pubname, concat_ws(
            ', ',
            CASE WHEN pubinsert THEN 'insert' END,
            CASE WHEN pubupdate THEN 'update' END,
            CASE WHEN pubdelete THEN 'delete' END
        ))
        FROM ({truncating}) pub ORDER BY pubname
    ) AS truncate_remedies
FROM pg_class root
LEFT JOIN pg_partitioned_table ON partrelid = root.oid
LEFT JOIN pg_attribute key ON key.attrelid = root.oid AND key.attnum = partattrs[0]
    AND partstrat = 'r' AND partnatts = 1
WHERE root.oid = %s::oid
