-- The publications that would pass on a TRUNCATE of any of the rows in `root.oid`.
WITH family AS (
    SELECT oid, relnamespace FROM pg_class
    WHERE oid = ANY (
        ARRAY(SELECT oid FROM ({tree}) tree)
        || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(root.oid))
    )
)
SELECT pub.* FROM pg_publication pub
WHERE pubtruncate AND (
    puballtables
    OR pub.oid IN (SELECT prpubid FROM pg_publication_rel JOIN family ON prrelid = family.oid)
    OR pub.oid IN (
        SELECT pnpubid FROM pg_publication_namespace JOIN family ON pnnspid = relnamespace
    )
)
