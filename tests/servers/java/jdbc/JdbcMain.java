import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.apache.commons.codec.binary.Hex;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Hive's JDBC driver behind a pipe: ["query" or "drain", statement, fetch size] in, and {"result"} or {"error"} out,
 * as JSON Lines. The arguments are a URL, then a user and a password, or a principal and a keytab.
 */
public final class JdbcMain {
    /** Depends on every drained value, so that the compiler cannot leave a getter out. */
    private static volatile long digest;

    public static void main(String[] arguments) throws Exception {
        if (UserGroupInformation.isSecurityEnabled()) {
            UserGroupInformation.loginUserFromKeytab(arguments[1], arguments[2]);
        }
        Class.forName("org.apache.hive.jdbc.HiveDriver");
        ObjectMapper json = new ObjectMapper();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        try (Connection connection = DriverManager.getConnection(arguments[0], arguments[1], arguments[2])) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                String[] request = json.readValue(line, String[].class);
                Object reply;
                try (Statement statement = connection.createStatement()) {
                    statement.setFetchSize(Integer.parseInt(request[2]));
                    Object result = request[0].equals("drain") ? drain(statement, request[1]) : query(statement, request[1]);
                    reply = Collections.singletonMap("result", result);
                } catch (SQLException e) {
                    reply = Collections.singletonMap("error", e.toString());
                }
                System.out.println(json.writeValueAsString(reply));
            }
        }
    }

    private static List<List<Object>> query(Statement statement, String text) throws SQLException {
        List<List<Object>> rows = new ArrayList<>();
        if (!statement.execute(text)) {
            return rows;
        }
        ResultSet result = statement.getResultSet();
        while (result.next()) {
            List<Object> row = new ArrayList<>();
            for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                row.add(value(result, column));
            }
            rows.add(row);
        }
        return rows;
    }

    private static Object value(ResultSet result, int column) throws SQLException {
        Object value = result.getObject(column);
        if (value instanceof byte[]) {
            return Hex.encodeHexString((byte[]) value);
        }
        if (value instanceof BigDecimal) {
            return ((BigDecimal) value).toPlainString();
        }
        return value == null || value instanceof Number || value instanceof Boolean ? value : value.toString();
    }

    /** Reads every value of a query, and gives the number of rows and the seconds that it took. */
    private static List<Number> drain(Statement statement, String text) throws SQLException {
        long start = System.nanoTime();
        ResultSet result = statement.executeQuery(text);
        int[] types = new int[result.getMetaData().getColumnCount()];
        for (int i = 0; i < types.length; i++) {
            types[i] = result.getMetaData().getColumnType(i + 1);
        }
        long rows = 0;
        long sum = 0;
        for (; result.next(); rows++) {
            for (int i = 0; i < types.length; i++) {
                sum += read(result, i + 1, types[i]);
            }
        }
        digest = sum;
        return Arrays.<Number>asList(rows, (System.nanoTime() - start) / 1e9);
    }

    /** Calls the getter of the type, and gives a number that costs next to nothing more. */
    private static long read(ResultSet result, int column, int type) throws SQLException {
        switch (type) {
            case Types.BOOLEAN:
                return result.getBoolean(column) ? 1 : 0;
            case Types.TINYINT:
            case Types.SMALLINT:
            case Types.INTEGER:
                return result.getInt(column);
            case Types.BIGINT:
                return result.getLong(column);
            case Types.FLOAT:
            case Types.DOUBLE:
                return (long) result.getDouble(column);
            case Types.DECIMAL:
                BigDecimal decimal = result.getBigDecimal(column);
                return decimal == null ? 0 : decimal.signum();
            case Types.DATE:
                return Objects.hashCode(result.getDate(column));
            case Types.TIMESTAMP:
                return Objects.hashCode(result.getTimestamp(column));
            case Types.BINARY: // Hive 3's driver has no getBytes().
                byte[] bytes = (byte[]) result.getObject(column);
                return bytes == null ? 0 : bytes.length;
            default:
                String string = result.getString(column);
                return string == null ? 0 : string.length();
        }
    }
}
