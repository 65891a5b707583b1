payload='\u0017\u000f\u00000123456789abcdef\u0000\u0002\u0002'
printf '{"topic":"t","partition":0,"offset":7,"key":"\\u0000","payload":"%s"}\n' "$payload" >dump
tightwire vtp audit --reader-version 13 <dump | grep 'SOS_ONLY'
tightwire vtp audit dump --reader-version 13 --json --max-listed 5 -o report
grep '"first_failure":7' report
tightwire vtp audit - --reader-version 15 --json --output report <dump
grep '"first_failure":null' report
test "$(echo junk | tightwire vtp audit --reader-version 13 || echo $?)" = 1
test "$(tightwire vtp audit dump || echo $?)" = 2
