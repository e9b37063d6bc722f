#include "scoped.h"

#include "base/bounds.h"
#include "base/thrift/thrift.h"

static errbuf error;

static void write_sample(buffer *out)
{
    thrift_put_text(out, 1, "orders");
    thrift_put_text(out, 2, NULL);
    thrift_put_integer(out, 3, THRIFT_I32, -7);
    thrift_open_list(out, 4, THRIFT_STRUCT, 2);
    for (int16_t at = 0; at < 2; at++) {
        thrift_put_integer(out, 1, THRIFT_I16, at);
        thrift_put_string(out, 2, "a\0b", 3);
        thrift_close_struct(out);
    }
    buffer_add(out, (uint8_t[]){THRIFT_MAP, 0, 5, THRIFT_STRING, THRIFT_I64, 0, 0, 0, 1}, 9);
    thrift_put_text(out, THRIFT_ITEM, "rows");
    thrift_put_integer(out, THRIFT_ITEM, THRIFT_I64, INT64_MIN);
    thrift_put_integer(out, 6, THRIFT_BOOL, true);
    thrift_close_struct(out);
}

static void assert_sample(const thrift *root)
{
    assert_string_equal(thrift_text(thrift_get(root, 1)), "orders");
    assert_null(thrift_get(root, 2));
    assert_int_equal(thrift_integer(thrift_get(root, 3), 0), -7);
    int count = 0;
    THRIFT_FOREACH(item, thrift_get(root, 4)) {
        assert_int_equal(thrift_integer(thrift_get(item, 1), -1), count++);
        assert_memory_equal(thrift_text(thrift_get(item, 2)), "a\0b", 4);
    }
    assert_int_equal(count, 2);
    assert_int_equal(thrift_integer(thrift_lookup(thrift_get(root, 5), "rows"), 0), INT64_MIN);
    assert_null(thrift_lookup(thrift_get(root, 5), "row"));
    assert_int_equal(thrift_integer(thrift_get(root, 6), 0), 1);
    assert_null(thrift_text(thrift_get(root, 3)));
    assert_int_equal(thrift_integer(thrift_get(root, 1), 99), 99);
}

static const thrift *from_json(const char *text)
{
    return thrift_from_json(scope, text, strlen(text), &error);
}

/* A byte at a time, as from a slow peer. */
static size_t pull(void *context, void *data, size_t room, errbuf *reason)
{
    buffer *wire = context;
    assert_true(room > 0);
    if (wire->size == 0)
        return error_set(reason, "the peer hung up");
    memcpy(data, wire->data, 1);
    buffer_drop_front(wire, 1);
    return 1;
}

static const thrift_message *read_message(buffer *wire)
{
    return thrift_read_message(scope, &(thrift_stream){.pull = pull, .context = wire, .max_bytes = 4096},
                               &error);
}

TEST(both_protocols_give_one_tree)
{
    buffer out = buffer_new(scope);
    write_sample(&out);
    assert_sample(thrift_from_binary(scope, THRIFT_STRUCT, out.data, out.size, &error));
    assert_sample(from_json("{\"1\":{\"str\":\"orders\"},\"3\":{\"i32\":-7},\"4\":{\"lst\":[\"rec\",2,"
                            "{\"1\":{\"i16\":0},\"2\":{\"str\":\"a\\u0000b\"}},"
                            "{\"1\":{\"i16\":1},\"2\":{\"str\":\"a\\u0000b\"}}]},"
                            "\"5\":{\"map\":[\"str\",\"i64\",1,{\"rows\":-9223372036854775808}]},"
                            "\"6\":{\"tf\":1},\"7\":{\"dbl\":\"NaN\"}}"));
}

TEST(a_call_has_the_bytes_of_the_specification)
{
    static const char expected[] = "\x80\x01\0\x01\0\0\0\x02hi\0\0\0\x09\x0f\0\x01\x0b\0\0\0\x01\0\0\0\x01x";
    buffer out = buffer_new(scope);
    thrift_open_message(&out, THRIFT_CALL, "hi", 9);
    thrift_put_texts(&out, 1, (const char *[]){"x"}, 1);
    thrift_close_struct(&out);
    assert_int_equal(out.size, sizeof(expected));
    assert_memory_equal(out.data, expected, sizeof(expected));
}

TEST(a_stream_is_read_one_message_at_a_time)
{
    buffer wire = buffer_new(scope);
    for (int sequence = 1; sequence <= 2; sequence++) {
        thrift_open_message(&wire, THRIFT_REPLY, "get_table", sequence);
        write_sample(&wire);
    }
    for (int sequence = 1; sequence <= 2; sequence++) {
        const thrift_message *message = read_message(&wire);
        assert_string_equal(message->name, "get_table");
        assert_int_equal(message->type, THRIFT_REPLY);
        assert_int_equal(message->sequence, sequence);
        assert_sample(message->body);
    }
    assert_null(read_message(&wire));
    assert_string_equal(error.text, "the peer hung up");

    buffer_add_text(&wire, "HTTP/1.1 400");
    assert_null(read_message(&wire));
    assert_contains(error.text, "starts with 48545450");
}

TEST(packed_lists_keep_their_bytes_and_count_as_one_value)
{
    buffer wire = buffer_new(scope);
    thrift_open_message(&wire, THRIFT_REPLY, "FetchResults", 1);
    thrift_put_texts(&wire, 1, (const char *[]){"ab", "", "c"}, 3);
    thrift_open_list(&wire, 2, THRIFT_I16, 100);
    for (int item = 0; item < 100; item++)
        thrift_put_integer(&wire, THRIFT_ITEM, THRIFT_I16, item);
    thrift_put_text(&wire, 3, "after");
    thrift_close_struct(&wire);

    const thrift_stream stream = {
        .pull = pull, .context = &wire, .max_bytes = 4096, .max_values = 3, .packs_lists = true};
    const thrift *body = thrift_read_message(scope, &stream, &error)->body;
    const thrift_packed_list texts = thrift_packed(thrift_get(body, 1));
    assert_int_equal(texts.type, THRIFT_STRING);
    assert_int_equal(texts.count, 3);
    assert_memory_equal(texts.items, "\0\0\0\2ab\0\0\0\0\0\0\0\1c", 15);
    assert_int_equal(thrift_packed(thrift_get(body, 2)).items[199], 99);
    assert_string_equal(thrift_text(thrift_get(body, 3)), "after");
    assert_int_equal(thrift_packed(thrift_get(body, 3)).type, THRIFT_STOP);
}

TEST(raw_bytes_read_as_the_same_value)
{
    buffer out = buffer_new(scope);
    write_sample(&out);
    const thrift *root = thrift_from_binary(scope, THRIFT_STRUCT, out.data, out.size, &error);
    buffer copy = buffer_new(scope);
    THRIFT_FOREACH(field, root)
        thrift_put_raw(&copy, field->id, field);
    thrift_close_struct(&copy);
    assert_int_equal(copy.size, out.size);
    assert_memory_equal(copy.data, out.data, out.size);

    const thrift *list = thrift_get(root, 4);
    assert_int_equal(thrift_count(thrift_from_binary(scope, THRIFT_LIST, list->raw, list->raw_size, &error)),
                     2);
}

TEST(every_cut_is_refused)
{
    buffer out = buffer_new(scope);
    write_sample(&out);
    for (size_t size = 0; size < out.size; size++) {
        assert_null(thrift_from_binary(scope, THRIFT_STRUCT, out.data, size, &error));
        assert_contains(error.text, "cut off");
    }
    assert_null(thrift_from_binary(scope, THRIFT_STRUCT, out.data, out.size + 1, &error));
    assert_contains(error.text, "follow");
}

TEST(stated_lengths_are_not_trusted)
{
    assert_null(thrift_from_binary(scope, THRIFT_LIST, "\x0c\x7f\xff\xff\xff", 5, &error));
    assert_contains(error.text, "more than 500000 values");
    assert_null(thrift_from_binary(scope, THRIFT_STRING, "\xff\xff\xff\xff", 4, &error));
    assert_contains(error.text, "negative");

    buffer wire = buffer_new(scope);
    thrift_open_message(&wire, THRIFT_REPLY, "get_table", 1);
    buffer_add(&wire, "\x0b\0\x01\x7f\xff\xff\xff", 7);
    assert_null(read_message(&wire));
    assert_contains(error.text, "limit of 4096 bytes");
}

TEST(deep_nesting_is_refused)
{
    buffer out = buffer_new(scope);
    for (int depth = 0; depth < LIMIT_NESTING; depth++)
        thrift_open_struct(&out, 1);
    assert_null(thrift_from_binary(scope, THRIFT_STRUCT, out.data, out.size, &error));
    assert_contains(error.text, "nested more than");
}

TEST(a_map_with_lists_for_keys_reads_as_empty)
{
    const thrift *root =
        from_json("{\"1\":{\"str\":\"{[\\\"\"},\"3\":{\"map\":[\"lst\",\"str\",2,"
                  "{[\"str\",1,\"}\\\\\"]:\"a\",[\"str\",1,\"US\"]:\"b\"}]},\"4\":{\"i32\":5}}");
    assert_string_equal(thrift_text(thrift_get(root, 1)), "{[\"");
    assert_true(thrift_is(thrift_get(root, 3), THRIFT_MAP));
    assert_int_equal(thrift_count(thrift_get(root, 3)), 0);
    assert_int_equal(thrift_integer(thrift_get(root, 4), 0), 5);
}

TEST(json_of_another_shape_is_refused)
{
    static const char *const cases[][2] = {
        {"[]", "not an object"},
        {"{\"name\":{\"str\":\"t\"}}", "not a field's id"},
        {"{\"1\":\"t\"}", "field 1"},
        {"{\"1\":{\"text\":\"t\"}}", "tag is unknown"},
        {"{\"1\":{\"str\":1}}", "not a string"},
        {"{\"1\":{\"i32\":1.5}}", "integer"},
        {"{\"1\":{\"lst\":[\"str\",2,\"a\"]}}", "that many items"},
        {"{\"1\":{\"map\":[\"str\",\"str\",0]}}", "a map"},
        {"{\"1\":{\"str\":\"t", "not valid JSON"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        assert_null(from_json(cases[at][0]));
        assert_contains(error.text, cases[at][1]);
    }
}

RUN_TESTS(cmocka_unit_test(both_protocols_give_one_tree),
          cmocka_unit_test(a_call_has_the_bytes_of_the_specification),
          cmocka_unit_test(a_stream_is_read_one_message_at_a_time),
          cmocka_unit_test(packed_lists_keep_their_bytes_and_count_as_one_value),
          cmocka_unit_test(raw_bytes_read_as_the_same_value), cmocka_unit_test(every_cut_is_refused),
          cmocka_unit_test(stated_lengths_are_not_trusted), cmocka_unit_test(deep_nesting_is_refused),
          cmocka_unit_test(a_map_with_lists_for_keys_reads_as_empty),
          cmocka_unit_test(json_of_another_shape_is_refused))
