# Prometheus alert rules. They assume that the scrape job is named hcatsync.
groups:
  - name: hcatsync
    rules:
      - alert: HcatsyncDown
        expr: up{job="hcatsync"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: hcatsync on {{ $labels.instance }} does not answer
      - alert: HcatsyncPipelineFailed
        expr: hcatsync_pipeline_state{state="failed"} == 1
        labels: {severity: critical}
        annotations:
          summary: Pipeline {{ $labels.pipeline }} has stopped; `hcatsync status` says why
      - alert: HcatsyncOutage
        expr: hcatsync_part_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Pipeline {{ $labels.pipeline }} cannot reach its {{ $labels.part }}
      - alert: HcatsyncLagging
        expr: hcatsync_lag_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Sink {{ $labels.sink }} of {{ $labels.pipeline }} is more than five minutes behind
      - alert: HcatsyncParked
        expr: hcatsync_parked_changes > 0 or hcatsync_parked_records > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Pipeline {{ $labels.pipeline }} has something parked; see `hcatsync errors list`
      - alert: HcatsyncTablesBehind
        expr: hcatsync_tables{state="behind"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Sink {{ $labels.sink }} of {{ $labels.pipeline }} has tables that differ from Hive; `hcatsync.objects` says why
      - alert: HcatsyncTablesIncomplete
        expr: hcatsync_tables{state="incomplete"} > hcatsync_tables{state="incomplete"} offset 1h
        labels: {severity: info}
        annotations:
          summary: Sink {{ $labels.sink }} of {{ $labels.pipeline }} has new tables that lack their true columns
      - alert: HcatsyncReloadFailed
        expr: hcatsync_reload_failed == 1
        labels: {severity: warning}
        annotations:
          summary: The configuration file is bad, and would keep hcatsync from starting again
