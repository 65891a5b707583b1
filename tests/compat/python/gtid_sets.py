from tightwire import mysql

U = "0b6f1c52-9d3e-11f0-8a47-42010a800007"

position = mysql.parse_position(text=f"{U}:1-60", flavour="MySQL56")
stream = mysql.GtidSet(text_or_position=position)
source = mysql.GtidSet(f"{U}:1-100", flavour="MySQL56")
assert stream <= source and stream < source and source >= stream and source > stream
assert stream in source and position <= mysql.parse_position(source.position_text)
assert (stream | source, stream & source) == (source, stream)
assert (str(source - stream), (source - stream).count) == (f"{U}:61-100", 40)
assert (source.flavour, source.has_tags, bool(mysql.GtidSet())) == ("MySQL56", False, False)
assert mysql.GtidSet.from_bytes(data=source.to_bytes()) == source

(shard,) = mysql.parse_vgtid(text=f'[{{"keyspace":"a","shard":"0","gtid":"MySQL56/{U}:1-60"}}]')
assert shard == mysql.ShardPosition(keyspace="a", shard="0", position=position)
