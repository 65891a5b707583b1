from tightwire import mysql

UUID = "0b6f1c52-9d3e-11f0-8a47-42010a800007"

blob = mysql.compress(data=b"rows", level=9)
assert mysql.decompress(blob=blob, max_output=4, strict=True) == b"rows"
assert mysql.uncompressed_length(blob=blob) == 4
assert mysql.decompress(mysql.compress(None)) is None

text = f"MySQL56/{UUID}:nightly:1-5"
assert mysql.encode_position(text) == text.encode()
stored = mysql.encode_position(text=text, compress=True)
assert mysql.decode_position(stored=stored, max_output=100) == mysql.decode_position(text) == text

entry = mysql.MySQL56Entry(uuid=UUID, tag="nightly", intervals=((1, 5),))
assert mysql.parse_position(text=text) == mysql.Position(flavour="MySQL56", entries=(entry,))
assert mysql.parse_position(stored) == ("MySQL56", ((UUID, "nightly", ((1, 5),)),))
(entry,) = mysql.parse_position("MariaDB/0-1-5").entries
assert entry == mysql.MariaDBEntry(domain=0, server=1, sequence=5) == (0, 1, 5)
(entry,) = mysql.parse_position("FilePos/log:4").entries
assert entry == mysql.FilePosEntry(file="log", offset=4) == ("log", 4)
assert mysql.parse_position("").flavour is None
