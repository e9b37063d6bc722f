#!/usr/bin/env bash
# Builds hcatsync, syncs the recorded events of a retailer's Hive into SQLite, and shows the result.
#
#   examples/demo.sh [--live]
#
# With --live it starts a real Hive and a PostgreSQL instead, and shows Hive's rows in psql. The first run
# downloads Hive with Maven.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${HCATSYNC_BUILD:-$root/build}
demo=$build/demo

# shellcheck source=tests/install.sh
source "$root/tests/install.sh"

heading() {
    printf '\n== %s\n' "$1"
}

show() {
    heading "$1"
    sqlite3 -init /dev/null -batch -column -header "$demo/catalog.db" "$2"
}

build_targets() {
    heading "Building"
    cmake -S "$root" -B "$build" >/dev/null
    cmake --build "$build" --parallel "$(nproc)" --target "$@"
}

if [[ $* == --live ]]; then
    install_missing "${build_packages[@]}" "${plugin_packages[@]}" \
        postgresql default-jdk-headless maven python3 python3-psycopg2 iproute2 util-linux
    build_targets hcatsync plugin-metastore plugin-notification-log plugin-postgres plugin-dry-run fdw
    PYTHONPATH=$root/tests exec /usr/bin/python3 -B -u "$root/examples/live_demo.py" "$build"
elif (($#)); then
    echo "Usage: $0 [--live]" >&2
    exit 2
fi

install_missing "${build_packages[@]}" sqlite3
build_targets hcatsync plugin-stdin plugin-sqlite plugin-dry-run

heading "Syncing tests/data/retail/events.jsonl"
rm -rf "$demo"
mkdir "$demo"
cp "$root/examples/sqlite.yaml" "$demo"
"$build/hcatsync" run -c "$demo/sqlite.yaml" --once <"$root/tests/data/retail/events.jsonl"

show "The tables, from the registry" \
    "SELECT hive_database, hive_table, kind, location FROM hcatsync_objects ORDER BY 1, 2"
show "sales.orders, as its alters left it" \
    "SELECT name, type FROM pragma_table_info('sales.orders')"

printf '\nTo look further: sqlite3 %q\n' "$demo/catalog.db"
