# hcatsync's configuration. As it stands, it syncs the Hive events on standard input into SQLite:
#
#     hcatsync run -c hcatsync.yaml --once < events.jsonl
#
# Check your changes with `hcatsync validate -c hcatsync.yaml`. `hcatsync plugins NAME` lists a plugin's
# options. A value may hold ${VARIABLE} or ${VARIABLE:-default}; paths are relative to this file.

# The folder for hcatsync's own state. systemd sets STATE_DIRECTORY for a service.
state: ${STATE_DIRECTORY:-hcatsync-state}

# Serve /metrics, /healthz and /readyz. Off unless given.
#listen: 127.0.0.1:9464

# More folders in which to look for plugins.
#plugin_path: [/usr/local/lib/hcatsync/plugins]

log:
  level: info # debug, info, warn or error
  format: text # text or json

pipelines:
  - name: warehouse # its progress is kept under this name
    enabled: true
    catalog: hive # the events of other Hive catalogs are passed over

    # With a metastore, a new sink starts from a snapshot, and `sync` and `diff` work.
    #metastore:
    #  uri: thrift://hms1:9083,thrift://hms2:9083
    #reconcile_every: 6h

    source:
      type: stdin # or notification-log, to follow the metastore

    # Without rules, all is synced but the schemas of `system`, and `default`. Keep patterns in single quotes.
    rules:
      exclude: [] # such as ['*'], or [staging, '*.tmp_*']
      include: [] # exceptions to `exclude`, such as [sales, 'user*', 'xyz.(table[0-9]{1,2})']
      system: ['sys*', information_schema]
      bucketed: skip # or sync, for bucketed tables that are not transactional

    batch:
      events: 50000 # a limit: a quiet source is never waited for
    retry:
      first: 100ms
      longest: 10s
      give_up: 30s # for commands that end; `run` waits out any outage
    lease: 15s # how soon a standby takes over
    max_drop_percent: 50 # a reconcile that would drop more is refused

    sinks:
      - type: sqlite
        path: ${STATE_DIRECTORY:-.}/catalog.db

      #- type: postgres
      #  dsn: {file: warehouse.dsn} # a secret may come from a file
      #  server: hive # foreign tables on this server; without it, plain tables
      #  readers: [{match: 'sales.*', role: analysts}]
