/* The events of Hive's transactions: which transactions they name, and with which write ids. */
#include <assert.h>

#include "decode/readers.h"

enum {
    SCRATCH_BYTES = 4 << 10
};

static bool is_list(slice value)
{
    return value.data && value.data[0] == '[';
}

static data_sign *read_lists(const void *owner, void *scratch, sign_kind kind, const outline *members,
                             errbuf *error)
{
    const slice *values = members->values;
    const json *ids =
        json_parse(scratch, values[KEY_TRANSACTIONS].data, values[KEY_TRANSACTIONS].size, error);
    if (!ids)
        return NULL;
    const json *write_ids = is_list(values[KEY_WRITE_IDS]) ? json_parse(scratch, values[KEY_WRITE_IDS].data,
                                                                        values[KEY_WRITE_IDS].size, error)
                                                           : NULL;
    data_sign *signs = mem_array(scratch, data_sign, ids->size + 1);
    for (uint32_t i = 0; i < ids->size; i++) {
        const json *write_id = write_ids && i < write_ids->size ? &write_ids->items[i] : NULL;
        signs[i] = (data_sign){kind, json_integer(&ids->items[i], -1), json_integer(write_id, 0)};
        if (signs[i].transaction < 0)
            return FAIL_WITH(NULL, error, "the message's list of transactions has something that is no id");
    }
    return (data_sign *)mem_bytes(owner, signs, (ids->size + 1) * sizeof(*signs));
}

const data_sign *decode_transaction_signs(const void *owner, const envelope *from, errbuf *error)
{
    assert(from->type == ENVELOPE_TRANSACTION);
    AUTO_FREE void *scratch = mem_pool(NULL, SCRATCH_BYTES);
    outline members;
    if (!message_open(scratch, &from->body->content, &members, error))
        return NULL;
    if (is_list(members.values[KEY_TRANSACTIONS]))
        return read_lists(owner, scratch, from->body->sign, &members, error);
    int64_t id;
    if (!outline_integer(members.values[KEY_TRANSACTIONS], &id))
        return FAIL_WITH(NULL, error, "the message has no transaction's id");
    data_sign *signs = mem_array(owner, data_sign, 2);
    signs[0] = (data_sign){from->body->sign, id};
    return signs;
}
