// MySQL's COMPRESS() and Vitess positions.

export {};
