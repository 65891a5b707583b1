printf '{"t":"2026-01-01T00:00:%sZ","v":%s}\n' 01 5 02 2 >first
printf '{"t":"2026-01-01T00:00:%sZ","v":%s}\n' 01.5 9 | gzip >second.gz
tightwire lag first second.gz --value v --order-by t --sorted-by t --delta counter >lagged
grep '"v":2,"v_lag":9,"v_delta":2}' lagged
tightwire lag first second.gz --value v --order-by t --sorted-by t --delta difference >lagged
grep '"v":2,"v_lag":9,"v_delta":-7}' lagged
