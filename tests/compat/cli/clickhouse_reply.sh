printf 'rows\n' | tightwire clickhouse compress >whole
tightwire clickhouse decompress --reply whole -o copy
test "$(cat copy)" = rows
printf 'rows\nCode: 395. DB::Exception: Failed.\n' | tightwire clickhouse compress >failed
test "$(tightwire clickhouse decompress --reply failed -o none || echo $?)" = 1
test ! -e none
