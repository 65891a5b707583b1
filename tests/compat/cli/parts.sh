mkdir part
echo 'columns format version: 9' >part/columns.txt
test "$(tightwire inspect part --deep --json -o report || echo $?)" = 1
grep '"format":"clickhouse-part"' report
echo hello | tightwire clickhouse compress --method none -o good
{ head -c 25 good; echo iello; } >flipped
test "$(tightwire inspect good flipped part -o lines || echo $?)" = 1
test "$(wc -l <lines)" = 3
tightwire inspect flipped --repair -o mended
cmp good mended
