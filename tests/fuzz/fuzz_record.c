/* A record as JSON, and as the message of each type of event that reads its message. */
#include "fuzz.h"

#include "decode/sign.h"

static void decode(const hcs_record *record)
{
    static const decode_options options = {.catalog = "hive", .database_field = "a.db", .table_field = "a.t"};
    void *scope = mem_scope(NULL);
    errbuf error = {""};
    envelope head;
    hcs_change *before = NULL;
    const bool is_read = decode_envelope(scope, &options, record, &head, &error);
    if (is_read && head.is_alter)
        require(decode_alter_sign(&head).kind < SIGN_OPENED, "an alter has no sign of a transaction's");
    if (is_read && head.type == ENVELOPE_TRANSACTION)
        require(decode_transaction_signs(scope, &head, &error) || *error.text, "a refusal gives its reason");
    if (!is_read || head.type < ENVELOPE_IGNORED) {
        const hcs_change *change = is_read ? decode_change(scope, &options, &head, &before, &error) : NULL;
        require(change || *error.text, "a refusal gives its reason");
        if (change)
            require_round_trip(scope, change);
        if (before)
            require_round_trip(scope, before);
    }
    mem_free(scope);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {"ALTER_TABLE", "ADD_PARTITION", "ADD_FOREIGNKEY", "DROP_CONSTRAINT",
                                        "ALLOC_WRITE_ID_EVENT"};
    hcs_record record = {
        .format = HCS_FORMAT_JSON, .data = data, .data_size = size, .database = "a", .table = "t"};
    decode(&record);
    record.format = HCS_FORMAT_MESSAGE;
    record.event_type = types[size % COUNT_OF(types)];
    decode(&record);
    return 0;
}
