/*
 * A role's name becomes an identity in Hive, and CREATEROLE lets a role choose names. So a superuser must
 * have had a say about each role that is proxied.
 */
#include "proxy.h"

#include <access/htup_details.h>
#include <catalog/pg_auth_members.h>
#include <miscadmin.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/catcache.h>
#include <utils/syscache.h>

#include "options.h"

#define USER_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789._-"

static Form_pg_auth_members grant_at(CatCList *grants, int index)
{
    return (Form_pg_auth_members)GETSTRUCT(&grants->members[index]->tuple);
}

static bool grant_counts(Form_pg_auth_members grant)
{
#if PG_VERSION_NUM >= 160000
    /* Whoever creates a role gets such a grant, in the name of the first superuser. */
    if (!grant->inherit_option && !grant->set_option)
        return false;
#endif
    return superuser_arg(grant->grantor);
}

/*
 * Follows only grants that a superuser made, since in PostgreSQL 15 CREATEROLE may grant any role. A
 * superuser is no member by itself, or each view that one owns would query Hive under that name.
 */
static bool is_admitted(Oid role, Oid proxy_role)
{
    List *reached = list_make1_oid(role);
    for (int at = 0; at < list_length(reached); at++) {
        CatCList *grants = SearchSysCacheList1(AUTHMEMMEMROLE, ObjectIdGetDatum(list_nth_oid(reached, at)));
        for (int i = 0; i < grants->n_members; i++)
            if (grant_counts(grant_at(grants, i)))
                reached = list_append_unique_oid(reached, grant_at(grants, i)->roleid);
        ReleaseSysCacheList(grants);
    }
    return list_member_oid(reached, proxy_role);
}

/* Since PostgreSQL 16, renaming a role takes the ADMIN option on it. */
static Oid find_renamer(Oid role)
{
    Oid renamer = InvalidOid;
    CatCList *grants = SearchSysCacheList1(AUTHMEMROLEMEM, ObjectIdGetDatum(role));
    for (int i = 0; i < grants->n_members; i++)
        if (grant_at(grants, i)->admin_option && !superuser_arg(grant_at(grants, i)->member))
            renamer = grant_at(grants, i)->member;
    ReleaseSysCacheList(grants);
    return renamer;
}

static _Noreturn void refuse(const ForeignServer *server, const char *name, const char *reason,
                             const char *fix)
{
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("role \"%s\" may not query server \"%s\" under its own name", name, server->servername),
            errdetail("%s", reason), errhint("A superuser can %s.", fix));
}

static void check_admission(const ForeignServer *server, Oid role, const char *name, const char *proxy_role)
{
    const Oid group = get_role_oid(proxy_role, true);
    if (!OidIsValid(group))
        refuse(server, name, psprintf("The server's proxy_role, \"%s\", does not exist.", proxy_role),
               "create it, or name another");
    if (!is_admitted(role, group))
        refuse(
            server, name,
            psprintf("No superuser has made it a member of \"%s\", the server's proxy_role.", proxy_role),
            psprintf("run GRANT %s TO %s%s", quote_identifier(proxy_role), quote_identifier(name),
                     is_member_of_role_nosuper(role, group) ? ", after revoking the grant that it has" : ""));
    const Oid renamer = find_renamer(role);
    if (OidIsValid(renamer)) {
        const char *other = GetUserNameFromId(renamer, false);
        refuse(server, name, psprintf("Role \"%s\" administers it, and so could give it any name.", other),
               psprintf("run REVOKE %s FROM %s, or name the user in a user mapping", quote_identifier(name),
                        quote_identifier(other)));
    }
}

const char *proxied_name(const ForeignServer *server, Oid role)
{
    const char *name = GetUserNameFromId(role, false);
    const char *proxy_role = option_value(server->options, "proxy_role");
    if (proxy_role)
        check_admission(server, role, name, proxy_role);
    else if (option_value(server->options, "keytab"))
        refuse(server, name, "The server logs in with a keytab, and has no option \"proxy_role\".",
               "set it to a role whose members may be proxied, or name the user in a user mapping");

    /* Hive cuts a name at "/" or "@", and some of its checks ignore case. */
    if (name[strspn(name, USER_CHARACTERS)])
        refuse(server, name,
               "Hive could take it for another user, since it has characters other than a to z, digits, "
               "\".\", \"_\" and \"-\".",
               "name the user in a user mapping");
    return name;
}
