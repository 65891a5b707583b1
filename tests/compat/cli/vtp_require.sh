payload='\u0017\u000f\u00000123456789abcdef\u0000\u0002\u0002'
printf '{"topic":"t","partition":0,"offset":7,"key":"\\u0000","payload":"%s"}\n' "$payload" >dump
tightwire vtp audit dump --reader-version 15 --require NONE --json -o report
grep '"is_safe":true,"failing_starts":0,"newly_failing_starts":0,"header_share":0.0' report
test "$(tightwire vtp audit dump --reader-version 13 --require SOS_ONLY -o report || echo $?)" = 1
