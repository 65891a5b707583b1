"""MySQL's COMPRESS() frame and Vitess replication positions."""
