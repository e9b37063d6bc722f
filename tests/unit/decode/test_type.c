#include "decoding.h"

#include "base/bounds.h"
#include "model/model.h"

static const hcs_type *parsed(const char *text)
{
    return type_parse(&(arena){.owner = scope, .block_size = 256}, text, &error);
}

TEST(each_spelling_becomes_hives)
{
    static const struct {
        const char *given;
        const char *text;
        uint32_t id;
    } cases[] = {
        {"INT", "int", HCS_TYPE_INT},
        {" integer ", "int", HCS_TYPE_INT},
        {"double precision", "double", HCS_TYPE_DOUBLE},
        {"decimal", "decimal(10,0)", HCS_TYPE_DECIMAL},
        {"numeric(7)", "decimal(7,0)", HCS_TYPE_DECIMAL},
        {"DECIMAL ( 38 , 38 )", "decimal(38,38)", HCS_TYPE_DECIMAL},
        {"varchar(65535)", "varchar(65535)", HCS_TYPE_VARCHAR},
        {"varchar(2147483647)", "string", HCS_TYPE_STRING},
        {"varchar", "string", HCS_TYPE_STRING},
        {"char(255)", "char(255)", HCS_TYPE_CHAR},
        {"char(256)", "string", HCS_TYPE_STRING},
        {"char(2) collate UNICODE", "char(2)", HCS_TYPE_CHAR},
        {"string collate UTF8_LCASE", "string", HCS_TYPE_STRING},
        {"timestamp_ntz", "timestamp", HCS_TYPE_TIMESTAMP},
        {"timestamp with local time zone('Europe/Oslo')", "timestamp with local time zone",
         HCS_TYPE_TIMESTAMP_LOCAL_ZONE},
        {"interval month", "interval_year_month", HCS_TYPE_INTERVAL_YEAR_MONTH},
        {"interval hour to second", "interval_day_time", HCS_TYPE_INTERVAL_DAY_TIME},
        {"variant", "variant", HCS_TYPE_VARIANT},
        {"bigint(19,0)", "bigint", HCS_TYPE_BIGINT},
        {"INT (10) UNSIGNED", "bigint", HCS_TYPE_BIGINT},
        {"float(24)", "float", HCS_TYPE_FLOAT},
        {"float(53)", "double", HCS_TYPE_DOUBLE},
        {"float(30,2)", "float", HCS_TYPE_FLOAT},
        {"varbinary(16)", "binary", HCS_TYPE_BINARY},
        {"character varying(9)", "varchar(9)", HCS_TYPE_VARCHAR},
        {"datetime(6)", "timestamp", HCS_TYPE_TIMESTAMP},
        {"timestamp(3) without time zone", "timestamp", HCS_TYPE_TIMESTAMP},
        {"TIMESTAMP(3) WITH LOCAL TIME ZONE", "timestamp with local time zone",
         HCS_TYPE_TIMESTAMP_LOCAL_ZONE},
        {"timestamp_ltz(9)", "timestamp with local time zone", HCS_TYPE_TIMESTAMP_LOCAL_ZONE},
        {"map<int(4),time(6)>", "map<int,time>", HCS_TYPE_MAP},
        {"Map< String , ARRAY<decimal(4, 1)> >", "map<string,array<decimal(4,1)>>", HCS_TYPE_MAP},
        {"uniontype<int,string>", "uniontype<int,string>", HCS_TYPE_UNION},
        {"struct<>", "struct<>", HCS_TYPE_STRUCT},
        {"struct<`Zip Code`:int, $a.b :long>", "struct<Zip Code:int,$a.b:bigint>", HCS_TYPE_STRUCT},
        {"struct<`a,``b`:int>", "struct<`a,``b`:int>", HCS_TYPE_STRUCT},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        assert_string_equal(parsed(cases[at].given)->text, cases[at].text);
        assert_int_equal(parsed(cases[at].given)->id, cases[at].id);
    }
}

TEST(what_is_not_understood_is_unknown_and_keeps_its_text)
{
    static const char *const cases[] = {
        "",
        "geometry(4326)",
        "int(x)",
        "decimal(39,0)",
        "decimal(2,3)",
        "decimal(10,",
        "varchar(0)",
        "array",
        "array<int",
        "array<>",
        "map<int>",
        "array<int,int>",
        "struct<a>",
        "struct<`a:int>",
        "int,string",
        "list<int>",
        "array<int>>",
        "int; DROP TABLE t",
        "int(11",
        "int(1)(2)",
        "array(1)",
        "bigint(20) unsigned",
        "time(3) with time zone",
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        assert_string_equal(parsed(cases[at])->text, cases[at]);
        assert_int_equal(parsed(cases[at])->id, HCS_TYPE_UNKNOWN);
    }
}

TEST(a_type_is_wider_than_those_that_it_can_come_from)
{
    static const char *const pairs[][2] = {
        {"bigint", "int"},
        {"double", "float"},
        {"decimal(12,2)", "decimal(9,2)"},
        {"string", "varchar(3)"},
        {"string", "bigint"},
        {"varchar(3)", "char(3)"},
        {"timestamp", "date"},
        {"int", "void"},
        {"array<bigint>", "array<int>"},
        {"map<int,struct<a:int,b:int>>", "map<int,struct<a:int>>"},
    };
    for (size_t at = 0; at < COUNT_OF(pairs); at++) {
        assert_true(type_is_wider(parsed(pairs[at][0]), parsed(pairs[at][1])));
        assert_false(type_is_wider(parsed(pairs[at][1]), parsed(pairs[at][0])));
        assert_false(type_is_wider(parsed(pairs[at][0]), parsed(pairs[at][0])));
    }
    assert_false(type_is_wider(parsed("bigint"), parsed("timestamp")));
}

TEST(members_are_types_with_names)
{
    const hcs_type *type = parsed("struct<Price:decimal(9,2),`a:b`:array<geometry(1,2)>>");
    assert_int_equal(type->member_count, 2);
    assert_string_equal(type->member_names[0], "Price");
    assert_string_equal(type->member_names[1], "a:b");
    assert_int_equal(type->members[0]->length, 9);
    assert_int_equal(type->members[0]->scale, 2);
    assert_null(type->members[1]->member_names);
    assert_int_equal(type->members[1]->members[0]->id, HCS_TYPE_UNKNOWN);
    assert_string_equal(type->members[1]->members[0]->text, "geometry(1,2)");
}

static const char *nested(int depth, const char *core)
{
    buffer text = buffer_new(scope);
    for (int at = 0; at < depth; at++)
        buffer_add_text(&text, "array<");
    buffer_add_text(&text, core);
    for (int at = 0; at < depth; at++)
        buffer_add_char(&text, '>');
    return text.data;
}

TEST(limits)
{
    assert_int_equal(parsed(nested(LIMIT_NESTING, "int"))->id, HCS_TYPE_ARRAY);
    assert_null(parsed(nested(LIMIT_NESTING + 1, "int")));
    assert_contains(error.text, "nested more than 100 deep");

    char *word = mem_array(scope, char, LIMIT_TYPE_BYTES + 2);
    memset(word, 'x', LIMIT_TYPE_BYTES / 2);
    assert_null(parsed(nested(LIMIT_NESTING, word)));
    assert_contains(error.text, "more than 32 MiB");
    memset(word, 'x', LIMIT_TYPE_BYTES + 1);
    assert_null(parsed(word));
    assert_contains(error.text, "longer than 1 MiB");
}

RUN_TESTS(cmocka_unit_test(each_spelling_becomes_hives),
          cmocka_unit_test(what_is_not_understood_is_unknown_and_keeps_its_text),
          cmocka_unit_test(a_type_is_wider_than_those_that_it_can_come_from),
          cmocka_unit_test(members_are_types_with_names), cmocka_unit_test(limits))
