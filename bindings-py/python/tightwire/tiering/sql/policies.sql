-- Every policy, or that of one table, with its slot.
SELECT
    c.oid,
    n.nspname AS schema,
    c.relname AS name,
    c.oid::regclass::text AS label,
    key.attname AS key,
    key_type.typname AS key_type,
    policy.after,
    policy.slot,
    policy.epoch,
    policy.ignore_columns,
    policy.last_run,
    greatest(
        (SELECT max(tiered_at) FROM tightwire_tiering.tiered t WHERE t.parent = policy.parent),
        policy.earlier_drop
    ) AS last_drop,
    CASE WHEN s.slot_name IS NOT NULL THEN jsonb_build_object(
        'active', s.active,
        'wal_status', s.wal_status,
        'confirmed_flush_lsn', s.confirmed_flush_lsn
    ) END AS slot_facts,
    pg_current_wal_insert_lsn()::text AS wal_end
FROM tightwire_tiering.policy
JOIN pg_class c ON c.oid = policy.parent
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_partitioned_table ON partrelid = c.oid
JOIN pg_attribute key ON key.attrelid = c.oid AND key.attnum = partattrs[0]
JOIN pg_type key_type ON key_type.oid = key.atttypid
LEFT JOIN pg_replication_slots s ON s.slot_name = policy.slot AND s.database = current_database()
WHERE c.oid = coalesce(%(table)s::oid, c.oid)
ORDER BY label
