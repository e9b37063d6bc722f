#include "common/metastore/metastore.h"

#include <string.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/thrift/thrift.h"

enum {
    DEFAULT_PORT = 9083,
    LONGEST_CONNECT_MS = 10000, /* so that one silent server does not keep us from the next for long */
    MAX_REPLY_BYTES = LIMIT_RECORD_BYTES + LIMIT_RECORD_BYTES / 2,
};

const hcs_option metastore_options[] = {
    {.name = "uri",
     .flags = HCS_OPTION_REQUIRED,
     .help = "thrift://HOST:PORT; several, with commas, fail over"},
    {.name = "user", .help = "the name to give a server without Kerberos; by default the account's"},
    {.name = "password", .flags = HCS_OPTION_SECRET, .help = "the user's, for a server that asks for one"},
    {.name = "framed", .type = HCS_OPTION_BOOLEAN, .fallback = "false", .help = "use the framed transport"},
    {.name = "tls", .type = HCS_OPTION_BOOLEAN, .help = "use TLS; by default, only with ca_file"},
    {.name = "ca_file", .type = HCS_OPTION_PATH, .help = "PEM certificates to trust instead of the system's"},
    {.name = "kerberos",
     .type = HCS_OPTION_SECTION,
     .help = "log in with Kerberos",
     .members = kerberos_options},
    {.name = "timeout",
     .type = HCS_OPTION_DURATION,
     .flags = HCS_OPTION_POSITIVE,
     .fallback = "60s",
     .help = "how long one call may take"},
    {0},
};

typedef struct server {
    const char *uri;
    server_address address;
} server;

struct metastore {
    const hcs_host *host;
    server *servers;
    size_t server_count;
    size_t current;
    rpc_settings transport;
    const char *user; /* optional: announced, where there is no login */
    int64_t timeout_ms;
    rpc *connection; /* optional */
    uint64_t connection_number;
};

/* ---- Settings -------------------------------------------------------------------------------------- */

static bool add_servers(metastore *self, const char *uris, errbuf *error)
{
    char *rest = mem_text(self, uris);
    for (char *uri; (uri = strsep(&rest, ", \t\r\n"));) {
        server added = {.uri = uri};
        if (!*uri)
            continue;
        if (!rpc_parse_uri(self, uri, DEFAULT_PORT, &added.address, error))
            return false;
        mem_push(self, self->servers, self->server_count, added);
    }
    return self->server_count > 0 || error_set(error, "expected thrift://HOST:PORT");
}

static bool has_members(const hcs_host *host, const hcs_setting *block, const hcs_option *options)
{
    for (; options && options->name; options++) {
        const hcs_setting *member = host->setting(block, options->name);
        const bool needs_text = options->fallback || (options->flags & HCS_OPTION_REQUIRED);
        if (!member || (needs_text && !member->text) || !has_members(host, member, options->members))
            return false;
    }
    return true;
}

bool metastore_can_read(const hcs_host *host, const hcs_setting *block)
{
    return has_members(host, block, metastore_options);
}

hcs_status metastore_check(const hcs_host *host, const hcs_setting *block)
{
    const hcs_setting *uri = host->setting(block, "uri");
    AUTO_FREE metastore *trial = mem_new(NULL, metastore);
    errbuf error;
    if (!add_servers(trial, uri->text, &error))
        return host->reject(host, uri, "%s", error.text);

    const bool has_kerberos = host->setting(block, "kerberos")->line != 0;
    const hcs_setting *framed = host->setting(block, "framed");
    if (has_kerberos && framed->number)
        return host->reject(host, framed, "Hive has no framed transport with Kerberos; leave it out");
    const hcs_setting *user = host->setting(block, "user");
    if (has_kerberos && user->text)
        return host->reject(host, user, "with Kerberos, the principal is the user; leave it out");
    const hcs_setting *password = host->setting(block, "password");
    if (password->text && has_kerberos)
        return host->reject(host, password, "log in with either `password` or `kerberos`");
    if (password->text && framed->number)
        return host->reject(host, framed, "Hive has no framed transport with a password; leave it out");
    const hcs_setting *tls = host->setting(block, "tls");
    const bool has_ca_file = host->setting(block, "ca_file")->text != NULL;
    if (tls->text && !tls->number && has_ca_file)
        return host->reject(host, tls, "ca_file is for TLS; remove one of the two");
    for (size_t i = 0; password->text && !tls->text && !has_ca_file && i < trial->server_count; i++)
        if (!address_is_loopback(&trial->servers[i].address))
            return host->reject(host, password, RPC_PASSWORD_IN_THE_CLEAR);
    return HCS_OK;
}

static void read_settings(metastore *self, const hcs_setting *block)
{
    const hcs_host *host = self->host;
    const char *ca_file = host->setting(block, "ca_file")->text;
    const char *password = host->setting(block, "password")->text;
    self->timeout_ms = host->setting(block, "timeout")->number;
    self->transport = (rpc_settings){
        .framed = host->setting(block, "framed")->number,
        .tls = host->setting(block, "tls")->number || ca_file,
        .ca_file = ca_file,
        .kerberos = kerberos_from_section(self, host, host->setting(block, "kerberos")),
        .timeout_ms = self->timeout_ms < LONGEST_CONNECT_MS ? self->timeout_ms : LONGEST_CONNECT_MS,
        .stop_fd = host->stop_fd,
        .max_reply_bytes = MAX_REPLY_BYTES,
    };
    const char *user = host->setting(block, "user")->text;
    if (!user && !self->transport.kerberos)
        user = account_name(self, "hcatsync");
    self->transport.plain_user = password ? user : NULL;
    self->transport.plain_password = password;
    self->user = password ? NULL : user;
}

const char *metastore_uri(const metastore *self)
{
    return self->servers[self->current].uri;
}

const char *metastore_user(const metastore *self)
{
    return self->user;
}

uint64_t metastore_connection_number(const metastore *self)
{
    return self->connection_number;
}

/* ---- Connecting ------------------------------------------------------------------------------------ */

static void disconnect(metastore *self)
{
    mem_free(self->connection);
    self->connection = NULL;
}

/* Any answer will do: it also shows that the server speaks our transport. */
static hcs_status introduce(metastore *self, errbuf *error)
{
    AUTO_FREE void *scratch = mem_scope(self);
    rpc_request request = {"set_ugi", buffer_new(scratch), self->transport.timeout_ms};
    thrift_put_text(&request.arguments, 1, self->user);
    thrift_put_texts(&request.arguments, 2, NULL, 0);
    const thrift *groups;
    const rpc_result result = rpc_call(self->connection, scratch, &request, &groups, error);
    if (result == RPC_MISMATCH)
        return HCS_FATAL;
    return result == RPC_BROKEN || result == RPC_TOO_LARGE ? HCS_DISCONNECTED : HCS_OK;
}

static hcs_status connect_to_current(metastore *self, errbuf *error)
{
    self->connection_number++;
    self->transport.address = self->servers[self->current].address;
    hcs_status status = rpc_connect(self, &self->transport, &self->connection, error);
    if (status == HCS_OK && self->user)
        status = introduce(self, error);
    if (status != HCS_OK)
        disconnect(self);
    return status;
}

/* Waiting is of no use only if it is so for every server. */
static hcs_status connect_to_any(metastore *self, errbuf *error)
{
    hcs_status overall = HCS_FATAL;
    error_set(error, "cannot connect to the metastore");
    for (size_t tried = 0; tried < self->server_count; tried++) {
        const char *uri = self->servers[self->current].uri;
        errbuf reason;
        const hcs_status status = connect_to_current(self, &reason);
        if (status == HCS_OK) {
            if (tried > 0)
                self->host->log(self->host, HCS_LOG_WARN, "%s; using %s", error->text, uri);
            return HCS_OK;
        }
        error_set(error, "%s%s at %s: %s", error->text, tried ? "; nor" : "", uri, reason.text);
        if (clock_is_stopped(self->host->stop_fd))
            return HCS_DISCONNECTED;
        overall = status == HCS_FATAL ? overall : status;
        self->current = (self->current + 1) % self->server_count;
    }
    return overall;
}

hcs_status metastore_open(const void *owner, const hcs_host *host, const hcs_setting *block,
                          metastore **connection)
{
    metastore *self = mem_new(owner, metastore);
    self->host = host;
    *connection = self;
    read_settings(self, block);
    errbuf error;
    const bool understood = add_servers(self, host->setting(block, "uri")->text, &error);
    const hcs_status status = understood ? connect_to_any(self, &error) : HCS_FATAL;
    return status == HCS_OK ? HCS_OK : host->fail(host, status, "%s", error.text);
}

/* ---- Calling --------------------------------------------------------------------------------------- */

rpc_result metastore_call(metastore *self, const void *owner, const char *method, const buffer *arguments,
                          const thrift **value, errbuf *error)
{
    const rpc_request request = {method, arguments ? *arguments : (buffer){0}, self->timeout_ms};
    *value = NULL;
    /* Each server is tried once, and one more try is spent on a connection that died while it was idle. */
    for (size_t tries = self->server_count + 1;;) {
        if (!self->connection && connect_to_any(self, error) != HCS_OK)
            return RPC_BROKEN;
        const rpc_result result = rpc_call(self->connection, owner, &request, value, error);
        if (result == RPC_OK)
            return result;
        error_wrap(error, "%s at %s", method, self->servers[self->current].uri);
        if (result == RPC_TOO_LARGE)
            disconnect(self);
        if (result != RPC_BROKEN && result != RPC_MISMATCH)
            return result;
        disconnect(self);
        self->current = (self->current + 1) % self->server_count;
        if (--tries == 0 || clock_is_stopped(self->host->stop_fd))
            return RPC_BROKEN;
    }
}

bool metastore_is_well(metastore *self)
{
    AUTO_FREE void *scratch = mem_scope(self);
    const thrift *databases;
    errbuf error;
    return metastore_call(self, scratch, "get_all_databases", NULL, &databases, &error) == RPC_OK;
}
