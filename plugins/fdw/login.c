#include "login.h"

#include <foreign/foreign.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/builtins.h>

#include "options.h"
#include "proxy.h"

static const char *in_utf8(const char *text)
{
    return text ? pg_server_to_any(text, (int)strlen(text), PG_UTF8) : NULL;
}

/* Any role may map a user along with a password, so a password that nobody would check must not log in. */
static void check_password_use(const ForeignServer *server, const hs2_settings *settings)
{
    if (settings->auth != HS2_AUTH_PLAIN)
        ereport(ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
                errmsg("the user mapping has a password, but server \"%s\" checks none", server->servername),
                errhint("Drop \"password\" from the user mapping, or give the server auth 'plain'."));
    if (!settings->tls && !option_value(server->options, "tls"))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_AUTHORIZATION_SPECIFICATION),
            errmsg("the password for server \"%s\" would cross the network in the clear", server->servername),
            errhint("Run ALTER SERVER %s OPTIONS (ADD tls 'true'), or write tls 'false' if you accept that.",
                    quote_identifier(server->servername)));
}

hs2_settings login_for(requester who)
{
    const ForeignServer *server = GetForeignServer(who.server);
    const List *mapping = GetUserMapping(who.role, who.server)->options;
    const char *user = option_value(mapping, "user");
    const char *password = option_value(mapping, "password");
    hs2_settings settings = server_settings(server->options);

    if (password)
        check_password_use(server, &settings);
    if (!user)
        user = password ? GetUserNameFromId(who.role, false) : proxied_name(server, who.role);
    else if (settings.kerberos.principal && strcmp(user, settings.kerberos.principal) == 0)
        user = NULL; /* the service itself, which needs no right to proxy */
    settings.user = in_utf8(user);
    settings.password = in_utf8(password);
    return settings;
}
