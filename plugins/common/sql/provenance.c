#include "common/sql/provenance.h"

#include <string.h>
#include <zlib.h>

/* Thirty bits: in a table of 100 columns, one of the user's in ten million passes for Hive's. */
enum {
    CHECKSUM_SIZE = 5
};

typedef struct checksum {
    char digits[CHECKSUM_SIZE];
} checksum;

/* Registries hold these, so the formula must not change. */
static checksum checksum_of(const char *column, const char *comment)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *name = column ? column : "";
    unsigned long sum = crc32_z(0, (const Bytef *)name, strlen(name) + 1);
    if (comment)
        sum = crc32_z(sum, (const Bytef *)comment, strlen(comment));
    checksum result;
    for (size_t i = 0; i < CHECKSUM_SIZE; i++, sum /= 64)
        result.digits[i] = digits[sum % 64];
    return result;
}

static void add_checksum(buffer *checksums, const char *column, const char *comment)
{
    const checksum next = checksum_of(column, comment);
    buffer_add(checksums, next.digits, CHECKSUM_SIZE);
}

static bool has_checksum(const char *checksums, const char *column, const char *comment)
{
    const checksum wanted = checksum_of(column, comment);
    const size_t size = strlen(checksums);
    for (size_t at = 0; at + CHECKSUM_SIZE <= size; at += CHECKSUM_SIZE)
        if (memcmp(checksums + at, wanted.digits, CHECKSUM_SIZE) == 0)
            return true;
    return false;
}

const char *sql_provenance_of(const sql_object *table)
{
    buffer checksums = buffer_new(table);
    if (table->comment)
        add_checksum(&checksums, NULL, table->comment);
    for (uint32_t i = 0; i < table->column_count; i++) {
        const sql_column *column = &table->columns[i];
        add_checksum(&checksums, column->name, NULL);
        if (column->comment)
            add_checksum(&checksums, column->name, column->comment);
    }
    return checksums.data;
}

bool sql_is_added_column(const sql_object *table, const char *column)
{
    return table->provenance && !has_checksum(table->provenance, column, NULL);
}

bool sql_is_hives_comment(const sql_object *table, const char *column, const char *comment)
{
    return table->provenance && has_checksum(table->provenance, column, comment);
}

/* It replaces an earlier one of its column. */
static void remember(sql_object *heir, const char *column, const char *comment)
{
    for (uint32_t i = 0; i < heir->former_comment_count; i++)
        if (strcmp(heir->former_comments[i].name, column) == 0) {
            heir->former_comments[i].value = comment;
            return;
        }
    mem_push(heir, heir->former_comments, heir->former_comment_count, (sql_option){column, comment});
}

static void remember_if_users(sql_object *heir, const sql_object *table, const char *column,
                              const char *comment)
{
    if (comment && table->provenance && !sql_is_hives_comment(table, column, comment))
        remember(heir, column ? column : "", comment);
}

void sql_remember_comments(sql_object *heir, const sql_object *table)
{
    for (uint32_t i = 0; i < table->former_comment_count; i++)
        remember(heir, table->former_comments[i].name, table->former_comments[i].value);
    remember_if_users(heir, table, NULL, table->comment);
    for (uint32_t i = 0; i < table->column_count; i++)
        remember_if_users(heir, table, table->columns[i].name, table->columns[i].comment);
}

void sql_read_provenance(sql_object *object, const json *metadata)
{
    object->provenance = json_text(json_get(metadata, "hive"));
    const json *comments = json_get(metadata, "comments");
    JSON_FOREACH(item, comments)
        if (item->key && json_text(item))
            mem_push(object, object->former_comments, object->former_comment_count,
                     (sql_option){item->key, item->text});
    const json *originals = json_get(metadata, "originals");
    JSON_FOREACH(item, originals)
        if (item->key)
            mem_push(object, object->originals, object->original_count,
                     (sql_original){item->key, json_text(json_get(item, "name")),
                                    json_text(json_get(item, "type"))});
}

bool sql_has_provenance_to_keep(const sql_object *object)
{
    return object->provenance || object->former_comment_count > 0;
}

static void write_originals(json_writer *writer, const sql_object *table)
{
    json_open_object(writer, "originals");
    for (uint32_t i = 0; i < table->original_count; i++) {
        json_open_object(writer, table->originals[i].column);
        json_put_optional(writer, "name", table->originals[i].name);
        json_put_optional(writer, "type", table->originals[i].type);
        json_close_object(writer);
    }
    json_close_object(writer);
}

void sql_write_provenance(json_writer *writer, const sql_object *object)
{
    json_put_optional(writer, "hive", object->provenance);
    if (object->original_count > 0)
        write_originals(writer, object);
    if (object->former_comment_count == 0)
        return;
    json_open_object(writer, "comments");
    for (uint32_t i = 0; i < object->former_comment_count; i++)
        json_put_text(writer, object->former_comments[i].name, object->former_comments[i].value);
    json_close_object(writer);
}
