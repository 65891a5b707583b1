tightwire --version | grep '^tightwire [0-9]'
printf rows >rows
tightwire clickhouse compress rows -o body --method zstd --level 2 --block-size 1K --threads 1 --stats
tightwire clickhouse decompress - --output copy --max-output 1M --threads 1 --stats <body
cmp rows copy
test "$(tightwire clickhouse compress <rows | tightwire clickhouse decompress)" = rows
test "$(tightwire clickhouse decompress rows || echo $?)" = 1
test "$(tightwire clickhouse decompress missing || echo $?)" = 2
