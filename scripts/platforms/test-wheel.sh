#!/bin/sh
# Usage: test-wheel.sh 3.14|3.14t
# Builds a wheel, installs it in that Python, and runs there the tests that need no real server.
set -eu
python=.tools/python$1/bin/python
wheels=target/platform-wheels/$1
pinned='aiohttp|fastavro|numpy|PyMySQL|pytest|pytest-timeout|trustme|urllib3'
tests='async_inserter gtid_sets inserter inserter_threads mysql rows vtp'

case $1 in
  3.14)
    package='python=3.14=*_cp314'
    # One wheel serves every Python with a GIL, and `make python` has compiled it already.
    build="--profile ${WHEEL_PROFILE:-release}"
    # These judges have no build for the free-threaded interpreter.
    pinned="$pinned|clickhouse-cityhash|lz4"
    tests="$tests async_client clickhouse clickhouse_file clickhouse_threads client inspect"
    ;;
  3.14t)
    package='python-freethreading=3.14'
    build="--profile dev --interpreter $python"
    # This interpreter by itself reserves more address space than that test allows.
    export PYTEST_ADDOPTS="-k 'not test_a_claimed_gibibyte_takes_no_memory_and_no_address_space'"
    ;;
  *) echo "Usage: $0 3.14|3.14t" >&2 && exit 2 ;;
esac

[ -x "$python" ] || scripts/conda.sh "python$1" "$package" pip
grep -E "^($pinned)=" scripts/setup/requirements.txt |
  xargs "$python" -m pip install --quiet --root-user-action=ignore --no-compile pandas

rm -rf "$wheels"
# shellcheck disable=SC2086 # One word for each flag.
.venv/bin/python -m maturin build --quiet $build --out "$wheels"
"$python" -m pip install --quiet --root-user-action=ignore --force-reinstall --no-deps "$wheels"/*.whl
"$python" -I tests/install/check_wheel.py

# check_wheel.py has seen that tightwire leaves the GIL off. The tests' own packages might not.
[ "$1" = 3.14 ] || export PYTHON_GIL=0
for name in $tests; do echo "bindings-py/tests/test_$name.py"; done |
  xargs "$python" -m pytest --quiet tests/platforms/test_threads.py
