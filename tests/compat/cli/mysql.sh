printf rows >rows
tightwire mysql compress rows -o value --level 9 --format raw
tightwire mysql decompress - --output copy --strict --max-output 1K --spelling raw <value
cmp rows copy
test "$(tightwire mysql compress --format hex <rows | tightwire mysql decompress --format sql)" = "X'726F7773'"

echo MariaDB/0-1-5 | tightwire mysql position --compress -o stored
test "$(tightwire mysql position stored --max-output 1K --spelling raw)" = MariaDB/0-1-5
test "$(tightwire mysql position stored --format hex)" = 4D6172696144422F302D312D35
test "$(tightwire mysql position stored --json)" = \
  '{"flavour":"MariaDB","entries":[{"domain":0,"server":1,"sequence":"5"}]}'

test "$(tightwire mysql decompress rows || echo $?)" = 1
test "$(tightwire mysql position missing || echo $?)" = 2
