import javax.security.sasl.AuthenticationException;
import org.apache.hadoop.hive.metastore.MetaStorePasswdAuthenticationProvider;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;

/** Stands where LDAP would: every user has the password in the setting `tests.password`. */
public final class Passwords implements MetaStorePasswdAuthenticationProvider {
    @Override
    public void authenticate(String user, String password) throws AuthenticationException {
        if (!password.equals(MetastoreConf.newMetastoreConf().get("tests.password"))) {
            throw new AuthenticationException("wrong password for " + user);
        }
    }
}
