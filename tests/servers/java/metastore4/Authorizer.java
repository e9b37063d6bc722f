import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.DefaultMetaStoreFilterHookImpl;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.PreEventContext;
import org.apache.hadoop.hive.metastore.events.PreReadTableEvent;

/** Stands where Ranger would. It follows the lines "RULE NAME" of the file `rules`, which Metastore.authorize() writes. */
public final class Authorizer {
    private Authorizer() {}

    private static boolean has(String rule, String name) {
        try {
            return Files.readAllLines(Path.of("rules")).contains(rule + " " + name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String nameOf(Table table) {
        return table.getDbName() + "." + table.getTableName();
    }

    public static final class Filter extends DefaultMetaStoreFilterHookImpl {
        public Filter(Configuration conf) {
            super(conf);
        }

        @Override
        public List<String> filterTableNames(String catalog, String database, List<String> names) throws MetaException {
            if (has("unlistable", database)) {
                throw new MetaException("Permission denied: SHOW TABLES in " + database);
            }
            return names.stream().filter(name -> !has("hidden", database + "." + name)).toList();
        }

        @Override
        public List<Table> filterTables(List<Table> tables) {
            return tables.stream().filter(table -> !has("unbatched", nameOf(table))).toList();
        }
    }

    public static final class Guard extends MetaStorePreEventListener {
        public Guard(Configuration conf) {
            super(conf);
        }

        @Override
        public void onEvent(PreEventContext event) throws MetaException {
            if (event instanceof PreReadTableEvent read && has("denied", nameOf(read.getTable()))) {
                throw new MetaException("Permission denied: SELECT on " + nameOf(read.getTable()));
            }
        }
    }
}
