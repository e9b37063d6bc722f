#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests, with a PostgreSQL server of their own.
#
#   tests/run.sh [--all] [--spark] [PYTEST ARGUMENTS]
#
# --all adds the tests that need Hive, HDFS, Kerberos, Kafka and their kin, and runs the postgres sink's
# on PostgreSQL 18 too. --spark adds those of the extension against Spark's Thrift server.
# HCATSYNC_BUILD names another build folder than build/, and HCATSYNC_CMAKE has further arguments for CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/install.sh
source tests/install.sh

export HCATSYNC_BUILD=${HCATSYNC_BUILD:-$PWD/build}
python=/usr/bin/python3
install_missing "${build_packages[@]}" "${plugin_packages[@]}" "${test_packages[@]}"
if [[ " $* " == *" --all "* || " $* " == *" --spark "* ]]; then
    mapfile -t server_packages <tests/servers/packages.txt
    install_missing "${server_packages[@]}"
    python=$(python_with tests/requirements.txt)
fi

read -ra cmake_arguments <<<"${HCATSYNC_CMAKE:-}"
cmake -S . -B "$HCATSYNC_BUILD" -DHCATSYNC_TESTS=ON "${cmake_arguments[@]}" >/dev/null
MAKEFLAGS="--no-print-directory -s" cmake --build "$HCATSYNC_BUILD" -j "$(nproc)"
(cd "$HCATSYNC_BUILD" && ctest -j "$(nproc)" --output-on-failure --no-tests=error)
# Much of a test is waiting, so there are more workers than cores.
cd tests
exec "$python" -m pytest -q -n "${HCATSYNC_TEST_WORKERS:-3}" --dist loadgroup "$@"
