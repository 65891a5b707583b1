-- The relation `root.oid` and all partitions below it. Unlike pg_partition_tree, it takes no lock.
WITH RECURSIVE tree(oid, depth) AS (
    SELECT root.oid, 0
    UNION ALL
    SELECT inhrelid, depth + 1 FROM tree JOIN pg_inherits ON inhparent = tree.oid
)
SELECT * FROM tree
