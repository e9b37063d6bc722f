# Follows a Hive Metastore into PostgreSQL: a snapshot first, then each event. docs/hive.md says what to set in Hive.
#
#     METASTORE_URI=thrift://hms1:9083,thrift://hms2:9083 WAREHOUSE_DSN='host=pg dbname=warehouse' \
#         hcatsync run -c examples/notification-log.yaml
pipelines:
  - name: warehouse
    metastore:
      uri: ${METASTORE_URI:-thrift://localhost:9083}
      #kerberos: {principal: sync@EXAMPLE.COM, keytab: /etc/hcatsync/sync.keytab}
      #ca_file: /etc/hcatsync/ca.pem
    source:
      type: notification-log
    sinks:
      - type: postgres
        dsn: ${WAREHOUSE_DSN:-dbname=warehouse}
        # Foreign tables, which read Hive's rows. docs/fdw.md says how to make the server.
        #server: hive
        #readers: [{match: 'sales.*', role: analyst}]
