echo 0x05000000789CCB48CDC9C90700062C0215 >value
tightwire inspect <value | grep hello
tightwire inspect value --json --spelling hex --max-output 1K --max-nodes 1 -o report
grep '"format":"mysql"' report
tightwire inspect - --extract --reader-version 13 --output content <value
test "$(cat content)" = hello
test "$(echo junk | tightwire inspect >/dev/null || echo $?)" = 1
test "$(tightwire inspect value --json --extract || echo $?)" = 2
