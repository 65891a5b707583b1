import assert from "node:assert/strict";

import { type Bytes, mysql } from "tightwire";

const uuid = "0b6f1c52-9d3e-11f0-8a47-42010a800007";
const options: mysql.FlavourOptions = { flavour: "MySQL56" satisfies mysql.Flavour };
const position: mysql.Position = mysql.parsePosition(`${uuid}:1-60`, options);
const stream: mysql.GtidSetLike = new mysql.GtidSet(position);
const source = new mysql.GtidSet(`${uuid}:1-100`, options);

assert.equal(source.contains(stream) satisfies boolean, true);
assert.ok(source.union(stream).equals(source) && source.intersect(stream).equals(position));
assert.equal(source.subtract(stream).count satisfies bigint, 40n);
assert.equal(source.toString(), `${uuid}:1-100`);
assert.equal(source.positionText, source.toJSON());
assert.deepEqual([source.flavour, source.hasTags, source.isEmpty], ["MySQL56", false, false]);
assert.ok(mysql.GtidSet.fromBytes(source.toBytes() satisfies Bytes).equals(source));

const vgtid = JSON.stringify([{ keyspace: "a", shard: "0", gtid: `MySQL56/${uuid}:1-60` }]);
const shards: mysql.ShardPosition[] = mysql.parseVgtid(vgtid);
assert.deepEqual(shards, [{ keyspace: "a", shard: "0", position }]);
