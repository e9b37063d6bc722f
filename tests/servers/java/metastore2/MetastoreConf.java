package org.apache.hadoop.hive.metastore.conf;

import org.apache.hadoop.hive.conf.HiveConf;

/** This class came with Hive 3. Supplying it lets the classes in ../metastore serve Hive 2 as well. */
public final class MetastoreConf {
    private MetastoreConf() {}

    public static HiveConf newMetastoreConf() {
        return new HiveConf();
    }
}
