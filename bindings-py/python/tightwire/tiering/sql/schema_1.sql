-- Version 1 of the stored state. A released version never changes: add a file for the next.

CREATE SCHEMA tightwire_tiering;

CREATE TABLE tightwire_tiering.policy (
    parent regclass PRIMARY KEY,
    after interval NOT NULL,
    slot text -- Null where a callback reports the consumer.
);

CREATE TABLE tightwire_tiering.tiered (
    parent regclass,
    bound text,
    schema text NOT NULL,
    name text NOT NULL,
    lower text,
    upper text NOT NULL,
    layout jsonb NOT NULL,
    columns text[] NOT NULL,
    rows bigint, -- Null, as is the checksum, where verification was off.
    checksum numeric,
    tiered_at timestamptz NOT NULL DEFAULT now(),
    is_restored boolean NOT NULL DEFAULT false,
    PRIMARY KEY (parent, bound)
);

-- A FOR ALL TABLES publication carries those two tables. A subscriber discards their rows, since
-- another database's policy must not act there, and a conflict would stop replication.
-- Replication's workers run in the replica role, and have no query.
CREATE FUNCTION tightwire_tiering.discard() RETURNS trigger
LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';

CREATE TRIGGER discard BEFORE INSERT OR UPDATE OR DELETE ON tightwire_tiering.policy
FOR EACH ROW WHEN (current_query() IS NULL) EXECUTE FUNCTION tightwire_tiering.discard();
ALTER TABLE tightwire_tiering.policy ENABLE REPLICA TRIGGER discard;

CREATE TRIGGER discard BEFORE INSERT OR UPDATE OR DELETE ON tightwire_tiering.tiered
FOR EACH ROW WHEN (current_query() IS NULL) EXECUTE FUNCTION tightwire_tiering.discard();
ALTER TABLE tightwire_tiering.tiered ENABLE REPLICA TRIGGER discard;

-- Marks and writes are unlogged. No publication carries them, and a crash, a promotion or a
-- restored base backup empties both at once, so that no mark outlives the history it was made in.
CREATE UNLOGGED TABLE tightwire_tiering.mark (
    chunk oid PRIMARY KEY,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    lsn pg_lsn NOT NULL,
    signature text NOT NULL,
    last_reason text,
    last_message text
);

-- Each transaction has a row of its own, so writers never wait for each other here.
CREATE UNLOGGED TABLE tightwire_tiering.dirty (
    relation oid,
    xid xid8,
    PRIMARY KEY (relation, xid)
);

-- Runs with its owner's rights, since writers need none in this schema.
CREATE FUNCTION tightwire_tiering.record_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO tightwire_tiering.dirty VALUES (TG_RELID, pg_current_xact_id())
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END
$$;
REVOKE ALL ON FUNCTION tightwire_tiering.record_write() FROM PUBLIC;

CREATE FUNCTION tightwire_tiering.version() RETURNS integer LANGUAGE sql AS 'SELECT 1';
