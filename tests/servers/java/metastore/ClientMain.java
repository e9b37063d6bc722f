import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.thrift.TException;

/**
 * Calls methods of HiveMetaStoreClient. Reads lines of {"method", "arguments"} and answers each with
 * {"result"} or {"error", "message"}. Under Kerberos, its arguments are a principal and a keytab.
 */
public final class ClientMain {
    private static final long CONNECT_MILLIS = 300_000;

    private HiveMetaStoreClient client;

    public static void main(String[] arguments) throws Exception {
        PrintStream replies = System.out;
        System.setOut(System.err);
        if (arguments.length == 2) {
            UserGroupInformation.loginUserFromKeytab(arguments[0], arguments[1]);
        }
        ClientMain main = new ClientMain();
        ObjectMapper json = new ObjectMapper();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            replies.write(json.writeValueAsBytes(main.answer(json.readTree(line))));
            replies.println();
        }
        System.exit(0);
    }

    private Map<String, Object> answer(JsonNode request) throws Exception {
        try {
            Object result = call(request.get("method").asText(), request.get("arguments"));
            return Collections.singletonMap("result", ThriftJson.toPlain(result));
        } catch (InvocationTargetException e) {
            Throwable cause = e.getCause();
            cause.printStackTrace();
            return Map.of("error", cause.getClass().getSimpleName(), "message", "" + cause.getMessage());
        }
    }

    /** Calls the overload whose parameters the arguments fit. */
    private Object call(String name, JsonNode arguments) throws Exception {
        List<String> misfits = new ArrayList<>();
        for (Method method : HiveMetaStoreClient.class.getMethods()) {
            Type[] types = method.getGenericParameterTypes();
            if (!method.getName().equals(name) || types.length != arguments.size()) {
                continue;
            }
            Object[] values = new Object[types.length];
            try {
                for (int i = 0; i < types.length; i++) {
                    values[i] = ThriftJson.fromJson(arguments.get(i), types[i]);
                }
            } catch (IllegalArgumentException e) {
                misfits.add(e.getMessage());
                continue;
            }
            return method.invoke(connected(), values);
        }
        throw new InvocationTargetException(new NoSuchMethodException(name + " " + misfits));
    }

    /** Probes before each call, because a call that failed half way cannot safely be repeated. */
    private HiveMetaStoreClient connected() throws InterruptedException, MetaException {
        if (client != null) {
            try {
                client.getMetaConf("hive.metastore.try.direct.sql");
                return client;
            } catch (TException e) {
                client.close();
            }
        }
        long deadline = System.currentTimeMillis() + CONNECT_MILLIS;
        while (true) {
            try {
                client = new HiveMetaStoreClient(MetastoreConf.newMetastoreConf());
                return client;
            } catch (MetaException e) {
                if (System.currentTimeMillis() > deadline) {
                    throw e;
                }
                Thread.sleep(250);
            }
        }
    }
}
