-- A chunk and its sub-partitions, parents first: enough to create them again.
SELECT
    c.oid,
    jsonb_build_object(
        'name', ARRAY[n.nspname, c.relname],
        'parent', ARRAY[parent_n.nspname, parent.relname],
        'bound', pg_get_expr(c.relpartbound, 0),
        'key', CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END,
        'replica_identity', c.relreplident
    ) AS member
FROM (SELECT %s::oid AS oid) root
CROSS JOIN LATERAL ({tree}) tree
JOIN pg_class c ON c.oid = tree.oid
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_inherits ON inhrelid = c.oid
JOIN pg_class parent ON parent.oid = inhparent
JOIN pg_namespace parent_n ON parent_n.oid = parent.relnamespace
ORDER BY depth, c.oid
