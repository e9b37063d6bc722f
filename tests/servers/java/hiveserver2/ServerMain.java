import org.apache.hive.service.server.HiveServer2;

/** Hive's own main(), on loopback, as are the ports that Tez opens. */
public final class ServerMain {
    public static void main(String[] arguments) throws Exception {
        Loopback.confine();
        // This registers SASL's PLAIN. Under Kerberos, Hive offers that too, but does not load the class.
        Class.forName("org.apache.hive.service.auth.PlainSaslHelper");
        HiveServer2.main(arguments);
    }
}
