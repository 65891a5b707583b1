u=0b6f1c52-9d3e-11f0-8a47-42010a800007
test "$(echo "$u:1-3:4-5" | tightwire mysql position --flavour MySQL56)" = "MySQL56/$u:1-5"

printf 'id\tworkflow\tpos\n1\torders\tMySQL56/%s:1-5\n' "$u" >streams
test "$(tightwire mysql position --all streams --against "$u:1-7")" = \
  "$(printf '1\torders\tMySQL56/%s:1-5\tbehind=2 (%s:6-7)\terrant=0' "$u" "$u")"
tightwire mysql position --all streams --against "$u:1-7" --json -o report
grep -F "\"behind\":{\"count\":\"2\",\"set\":\"$u:6-7\"},\"errant\":{\"count\":\"0\",\"set\":\"\"}" report

echo "$u:1-4" >source
test "$(tightwire mysql position --all streams --against source >/dev/null || echo $?)" = 1
