/* The log straight from the metastore's tables NOTIFICATION_LOG and NOTIFICATION_SEQUENCE. */
#include "sources/notification-log/event_log.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "base/text.h"
#include "common/odbc/odbc.h"

#define MESSAGE_SIZE "{fn OCTET_LENGTH(\"MESSAGE\")}"

enum {
    COLUMN_ID,
    COLUMN_TIME,
    COLUMN_TYPE,
    COLUMN_CATALOG,
    COLUMN_DATABASE,
    COLUMN_TABLE,
    COLUMN_FORMAT,
    COLUMN_SIZE,
    COLUMN_MESSAGE,
};

typedef struct odbc_log {
    event_log interface;
    const hcs_host *host;
    odbc *connection;
    odbc_error error;
    const char *catalog_column; /* NULL, in SQL, where the schema is too old to have the column */
    const char *format_column;
} odbc_log;

/* The statements are written with double quotes, and hold nothing but our own words and numbers. */
PRINTF_LIKE(4) static bool query(odbc_log *self, odbc_reader *reader, void *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *sql = mem_vformat(self, format, arguments);
    va_end(arguments);
    for (char *quote = sql; (quote = strchr(quote, '"')); quote++)
        *quote = odbc_quote(self->connection);
    return odbc_query(self->connection, &(odbc_statement){.sql = sql}, reader, context, &self->error);
}

static hcs_status fail(const odbc_log *self, hcs_status status)
{
    return self->host->fail(self->host, status,
                            "cannot read the notification log over ODBC: %s (SQLSTATE %s)",
                            self->error.message.text, self->error.state);
}

static int64_t number_at(const odbc_row *row, uint32_t column)
{
    int64_t number;
    return row->values[column] && text_to_integer(row->values[column], &number) ? number : 0;
}

static bool take_number(void *number, const odbc_row *row)
{
    *(int64_t *)number = number_at(row, 0);
    return false;
}

static hcs_status newest(event_log *log, int64_t *id)
{
    odbc_log *self = (odbc_log *)log;
    int64_t next = 0;
    if (!query(self, take_number, &next, "SELECT MAX(\"NEXT_EVENT_ID\") FROM \"NOTIFICATION_SEQUENCE\""))
        return fail(self, HCS_DISCONNECTED);
    *id = next > 0 ? next - 1 : 0;
    return HCS_OK;
}

typedef struct extent {
    int64_t last_id;
    int64_t bytes;
} extent;

static bool extend(void *context, const odbc_row *row)
{
    extent *so_far = context;
    const int64_t size = number_at(row, 1);
    so_far->last_id = number_at(row, 0);
    so_far->bytes += size > LIMIT_RECORD_BYTES ? 0 : size;
    return so_far->bytes < PAGE_BYTES;
}

static const char *text_at(const page *owner, const odbc_row *row, uint32_t column)
{
    return row->values[column] ? text_without_nul(owner, row->values[column], row->sizes[column]) : NULL;
}

static bool add_event(void *context, const odbc_row *row)
{
    page *out = context;
    const char *message = row->values[COLUMN_MESSAGE];
    const event added = {
        .id = number_at(row, COLUMN_ID),
        .time = (int32_t)number_at(row, COLUMN_TIME),
        .type = text_at(out, row, COLUMN_TYPE),
        .catalog = text_at(out, row, COLUMN_CATALOG),
        .database = text_at(out, row, COLUMN_DATABASE),
        .table = text_at(out, row, COLUMN_TABLE),
        .format = text_at(out, row, COLUMN_FORMAT),
        .message = message ? mem_bytes(out, message, row->sizes[COLUMN_MESSAGE]) : NULL,
        .message_size = message ? row->sizes[COLUMN_MESSAGE] : (size_t)number_at(row, COLUMN_SIZE),
    };
    mem_push(out, out->events, out->count, added);
    return true;
}

/* Drivers hold a whole result in memory, so the sizes are read first, and then only what fits a page. */
static hcs_status read_page(event_log *log, int64_t after, uint32_t count, page *out)
{
    odbc_log *self = (odbc_log *)log;
    extent fits = {.last_id = after};
    if (!query(self, extend, &fits,
               "SELECT \"EVENT_ID\", " MESSAGE_SIZE " FROM \"NOTIFICATION_LOG\" WHERE \"EVENT_ID\" > %" PRId64
               " AND \"EVENT_ID\" < (SELECT MIN(\"EVENT_ID\") + %" PRIu32 " FROM \"NOTIFICATION_LOG\""
               " WHERE \"EVENT_ID\" > %" PRId64 ") ORDER BY \"EVENT_ID\"",
               after, count, after))
        return fail(self, HCS_DISCONNECTED);
    if (fits.last_id == after)
        return HCS_OK;
    if (!query(self, add_event, out,
               "SELECT \"EVENT_ID\", \"EVENT_TIME\", \"EVENT_TYPE\", %s, \"DB_NAME\", \"TBL_NAME\", "
               "%s, " MESSAGE_SIZE ", CASE WHEN " MESSAGE_SIZE
               " <= %d THEN \"MESSAGE\" END FROM \"NOTIFICATION_LOG\""
               " WHERE \"EVENT_ID\" > %" PRId64 " AND \"EVENT_ID\" <= %" PRId64
               " ORDER BY \"EVENT_ID\", \"NL_ID\"",
               self->catalog_column, self->format_column, LIMIT_RECORD_BYTES, after, fits.last_id))
        return fail(self, HCS_DISCONNECTED);
    return HCS_OK;
}

static bool take_summary(void *summary, const odbc_row *row)
{
    AUTO_FREE char *numbers = mem_format(NULL, "%" PRId64 " %" PRId64, number_at(row, 0), number_at(row, 1));
    *(table_summary *)summary =
        (table_summary){.is_empty = number_at(row, 0) == 0, .checksum = checksum_of(numbers)};
    return false;
}

/* The user need not be allowed to read TBLS. */
static hcs_status summarize(event_log *log, table_summary *out)
{
    odbc_log *self = (odbc_log *)log;
    *out = (table_summary){0};
    if (query(self, take_summary, out, "SELECT COUNT(*), MAX(\"TBL_ID\") FROM \"TBLS\"") ||
        odbc_is_out_of_reach(&self->error))
        return HCS_OK;
    return fail(self, HCS_DISCONNECTED);
}

static bool probe(odbc_log *self, const char *column, const char *table)
{
    return query(self, NULL, NULL, "SELECT %s FROM \"%s\" WHERE 1 = 0", column, table);
}

static bool probe_optional(odbc_log *self, const char *column, const char **selected)
{
    const bool present = probe(self, column, "NOTIFICATION_LOG");
    *selected = present ? column : "NULL";
    return present || odbc_is_out_of_reach(&self->error);
}

static bool take_checksum(void *sum, const odbc_row *row)
{
    *(uint32_t *)sum = checksum_of(row->values[0]);
    return false;
}

/* Hive 2 lacks the first table, and the user need not be allowed to read either. */
static bool identify(odbc_log *self)
{
    identity *found = &self->interface.identity;
    return (query(self, take_checksum, &found->uuid,
                  "SELECT \"PROPERTY_VALUE\" FROM \"METASTORE_DB_PROPERTIES\" WHERE \"PROPERTY_KEY\" = "
                  "'guid'") ||
            odbc_is_out_of_reach(&self->error)) &&
           (query(self, take_checksum, &found->warehouse,
                  "SELECT \"DB_LOCATION_URI\" FROM \"DBS\" WHERE \"NAME\" = 'default' ORDER BY \"DB_ID\"") ||
            odbc_is_out_of_reach(&self->error));
}

hcs_status odbc_log_open(const void *owner, const hcs_host *host, const hcs_setting *options, event_log **log)
{
    odbc_log *self = mem_new(owner, odbc_log);
    *self =
        (odbc_log){.interface = {.newest = newest, .read = read_page, .summarize = summarize}, .host = host};
    *log = &self->interface;
    const int64_t timeout_ms = host->setting(options, "timeout")->number;
    const odbc_settings settings = {
        .connection = host->setting(options, "odbc")->text,
        .connect_timeout_ms = timeout_ms,
        .statement_timeout_ms = timeout_ms,
    };
    self->connection = odbc_connect(self, &settings, &self->error);
    if (!self->connection)
        return fail(self, odbc_is_misconfigured(&self->error) ? HCS_FATAL : HCS_DISCONNECTED);
    if (probe(self, "\"MESSAGE\"", "NOTIFICATION_LOG") &&
        probe(self, "\"NEXT_EVENT_ID\"", "NOTIFICATION_SEQUENCE") &&
        probe_optional(self, "\"CAT_NAME\"", &self->catalog_column) &&
        probe_optional(self, "\"MESSAGE_FORMAT\"", &self->format_column) && identify(self))
        return HCS_OK;
    return fail(self, odbc_is_out_of_reach(&self->error) ? HCS_FATAL : HCS_DISCONNECTED);
}
