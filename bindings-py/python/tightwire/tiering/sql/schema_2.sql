-- Version 2 of the stored state. A released version never changes: add a file for the next.

ALTER TABLE tightwire_tiering.policy
    ADD epoch text, -- The unit of an integer key. Null for a date or a timestamp.
    ADD ignore_columns text[] NOT NULL DEFAULT ARRAY[]::text[],
    ADD last_run timestamptz,
    -- The latest drop whose row in `tiered` has been deleted.
    ADD earlier_drop timestamptz,
    -- What the last run found, for the view: SQL alone cannot ask the gate or a feed.
    ADD last_status jsonb;

-- Where in the WAL a chunk's recorded writes were made. Each committed after that position.
ALTER TABLE tightwire_tiering.dirty ADD lsn pg_lsn;
ALTER TABLE tightwire_tiering.dirty ALTER lsn SET DEFAULT pg_current_wal_insert_lsn();
ALTER TABLE tightwire_tiering.mark ADD last_write pg_lsn;

-- Every chunk that a run has seen, so that it is missed if something else drops it.
CREATE TABLE tightwire_tiering.seen (
    parent regclass,
    bound text,
    schema text NOT NULL,
    name text NOT NULL,
    lower text,
    upper text,
    PRIMARY KEY (parent, bound)
);

-- A subscriber discards replicated rows of this table, as it does those of `policy`.
CREATE TRIGGER discard BEFORE INSERT OR UPDATE OR DELETE ON tightwire_tiering.seen
FOR EACH ROW WHEN (current_query() IS NULL) EXECUTE FUNCTION tightwire_tiering.discard();
ALTER TABLE tightwire_tiering.seen ENABLE REPLICA TRIGGER discard;

-- A partition's bounds as text, and the end of its range in seconds since 1970. MINVALUE and
-- MAXVALUE come out as null. The settings make the result the same in every session.
CREATE FUNCTION tightwire_tiering.range_of(
    partition oid, epoch text, OUT bound text, OUT lower text, OUT upper text, OUT ends_at numeric
)
LANGUAGE sql STABLE
SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' SET DateStyle = 'ISO, YMD' AS $body$
    SELECT bound, lower, upper, CASE epoch
        WHEN 'seconds' THEN upper::numeric
        WHEN 'milliseconds' THEN upper::numeric * 1e-3
        WHEN 'microseconds' THEN upper::numeric * 1e-6
        WHEN 'nanoseconds' THEN upper::numeric * 1e-9
        ELSE extract(epoch FROM upper::timestamptz)
    END
    FROM pg_class,
        pg_get_expr(relpartbound, 0) b(bound),
        regexp_match(
            bound,
            $$^FOR VALUES FROM \((?:MINVALUE|'?([^']*)'?)\) TO \((?:MAXVALUE|'?([^']*)'?)\)$$
        ) ends,
        LATERAL (SELECT ends[1], ends[2]) e(lower, upper)
    WHERE oid = partition
$body$;

-- The partitions that each table with a policy has now.
CREATE VIEW tightwire_tiering.present AS
SELECT
    policy.parent,
    c.oid,
    n.nspname::text AS schema,
    c.relname::text AS name,
    r.bound,
    r.lower,
    r.upper,
    r.ends_at,
    coalesce(r.ends_at <= extract(epoch FROM now()), false) AS is_closed,
    coalesce(r.ends_at <= extract(epoch FROM now()) - extract(epoch FROM after), false) AS is_due,
    EXISTS (
        SELECT FROM tightwire_tiering.tiered t
        WHERE t.parent = policy.parent AND t.bound = r.bound AND t.is_restored
    ) AS is_held
FROM tightwire_tiering.policy
JOIN pg_inherits ON inhparent = policy.parent AND NOT inhdetachpending
JOIN pg_class c ON c.oid = inhrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN tightwire_tiering.range_of(c.oid, policy.epoch) r;

-- The chunks that were seen, and are now neither present nor tiered.
CREATE VIEW tightwire_tiering.dropped AS
SELECT policy.parent, gone.* FROM tightwire_tiering.policy, LATERAL (
    SELECT bound, schema, name, lower, upper FROM tightwire_tiering.seen
    WHERE parent = policy.parent AND bound NOT IN (
        SELECT bound FROM tightwire_tiering.present WHERE parent = policy.parent
        UNION ALL
        SELECT bound FROM tightwire_tiering.tiered WHERE parent = policy.parent AND NOT is_restored
    )
    OFFSET 0 -- This makes the planner list a table's chunks once, and not once for each chunk.
) gone;

-- For dashboards. It reads no unlogged table, so it works on a standby too.
CREATE VIEW tightwire_tiering.status AS
SELECT
    format('%I.%I', n.nspname, c.relname) AS table_name,
    (
        SELECT count(*) FROM tightwire_tiering.present p
        WHERE p.parent = policy.parent AND is_due AND NOT is_held
    ) AS pending,
    records.tiered,
    (SELECT count(*) FROM tightwire_tiering.dropped d WHERE d.parent = policy.parent) AS dropped,
    (last_status ->> 'late_rows')::bigint AS late_rows,
    last_status -> 'deferred' AS deferred,
    consumer.is_up AS consumer_up,
    consumer.is_up AND (last_status ->> 'caught_up')::boolean AS caught_up,
    CASE WHEN sees_slot THEN (pg_current_wal_insert_lsn() - s.confirmed_flush_lsn)::bigint
        ELSE (last_status ->> 'lag_bytes')::bigint
    END AS lag_bytes,
    last_run,
    greatest(records.last_drop, earlier_drop) AS last_drop
FROM tightwire_tiering.policy
JOIN pg_class c ON c.oid = policy.parent
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_replication_slots s ON s.slot_name = policy.slot AND s.database = current_database()
CROSS JOIN LATERAL (SELECT policy.slot IS NOT NULL AND NOT pg_is_in_recovery()) v(sees_slot)
CROSS JOIN LATERAL (
    SELECT CASE WHEN sees_slot THEN coalesce(s.active AND s.wal_status <> 'lost', false)
        ELSE (last_status ->> 'consumer_up')::boolean
    END
) consumer(is_up)
CROSS JOIN LATERAL (
    SELECT count(*) FILTER (WHERE NOT is_restored) AS tiered, max(tiered_at) AS last_drop
    FROM tightwire_tiering.tiered t WHERE t.parent = policy.parent
) records;

INSERT INTO tightwire_tiering.seen
SELECT parent, bound, schema, name, lower, upper FROM tightwire_tiering.present
WHERE bound <> 'DEFAULT';

-- The new objects get the owner and the grants of `policy`, so that whoever could run version 1
-- can run this one, whichever role upgrades it.
DO $$
DECLARE
    policy pg_class := (
        SELECT c FROM pg_class c WHERE oid = 'tightwire_tiering.policy'::regclass
    );
    relation text;
    granted record;
BEGIN
    EXECUTE format(
        'ALTER FUNCTION tightwire_tiering.range_of OWNER TO %s', policy.relowner::regrole
    );
    GRANT EXECUTE ON FUNCTION tightwire_tiering.range_of TO PUBLIC;
    FOREACH relation IN ARRAY ARRAY['seen', 'present', 'dropped', 'status'] LOOP
        EXECUTE format(
            'ALTER TABLE tightwire_tiering.%I OWNER TO %s', relation, policy.relowner::regrole
        );
        FOR granted IN SELECT * FROM aclexplode(policy.relacl) LOOP
            EXECUTE format(
                'GRANT %s ON tightwire_tiering.%I TO %s', granted.privilege_type, relation,
                CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END
            );
        END LOOP;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION tightwire_tiering.version() RETURNS integer LANGUAGE sql AS 'SELECT 2';
