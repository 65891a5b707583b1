printf '{"m":1,"k":1,"t":%s,"v":%s}\n' 3 5 2 6 1 7 >rows
tightwire lag rows -o lagged --value v,t --partition-by m,k --order-by 't DESC NULLS FIRST' \
  --sorted-by m --sorted-by 't DESC NULLS FIRST' --offset 2 --default -1 --default '"none"' \
  --max-state-bytes 1M --max-row-bytes 1K
test "$(head -n 1 lagged)" = '{"m":1,"k":1,"t":3,"v":5,"v_lag":-1,"t_lag":"none"}'
test "$(tail -n 1 lagged)" = '{"m":1,"k":1,"t":1,"v":7,"v_lag":5,"t_lag":3}'
tightwire lag - --output copy --values v --order-by v --sorted-by v <rows
grep '"v":5,"v_lag":null}' copy
test "$(tightwire lag --value v --order-by t --sorted-by t <rows >/dev/null || echo $?)" = 1
test "$(tightwire lag rows --value v --order-by t --sorted-by v || echo $?)" = 2
