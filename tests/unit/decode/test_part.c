/* Constraints and grants, as a metastore's fetch() emits them. */
#include "decoding.h"

#include "base/thrift/thrift.h"

static hcs_change *new_change(void)
{
    static const hcs_name name = {"shop", "orders"};
    hcs_change *change = mem_new(scope, hcs_change);
    *change = (hcs_change){.kind = HCS_CHANGE_TABLE, .name = &name};
    return change;
}

static bool add(hcs_change *change, uint32_t format, const void *data, size_t size)
{
    return decode_part(scope, &(hcs_record){.format = format, .data = data, .data_size = size}, change,
                       &error);
}

/* Each row is its fields from id 1 up, with spaces between; a digit is an integer. */
static bool add_rows(hcs_change *change, uint32_t format, uint32_t count, const char *const *rows)
{
    buffer out = buffer_new(scope);
    thrift_open_list(&out, THRIFT_ITEM, THRIFT_STRUCT, count);
    for (uint32_t at = 0; at < count; at++) {
        char *rest = mem_text(scope, rows[at]);
        for (int16_t id = 1; rest; id++) {
            const char *field = strsep(&rest, " ");
            if (*field <= '9')
                thrift_put_integer(&out, id, THRIFT_I32, *field - '0');
            else
                thrift_put_text(&out, id, field);
        }
        thrift_close_struct(&out);
    }
    return add(change, format, out.data, out.size);
}

TEST(constraints_add_up_with_their_columns_in_order)
{
    hcs_change *change = new_change();
    assert_true(add_rows(change, HCS_FORMAT_UNIQUE_CONSTRAINTS, 0, NULL));
    assert_int_equal(change->known, HCS_PART_CONSTRAINTS);
    assert_true(add_rows(change, HCS_FORMAT_PRIMARY_KEYS, 2,
                         (const char *[]){"shop orders line 2 PK", "shop orders Id 1 PK"}));
    assert_true(add_rows(
        change, HCS_FORMAT_UNIQUE_CONSTRAINTS, 3,
        (const char *[]){"hive shop orders b 2 u1", "hive shop orders c 1 u2", "hive shop orders a 1 u1"}));
    assert_true(
        add_rows(change, HCS_FORMAT_NOT_NULL_CONSTRAINTS, 1, (const char *[]){"hive shop orders total nn"}));
    assert_true(add_rows(change, HCS_FORMAT_FOREIGN_KEYS, 1,
                         (const char *[]){"Crm People id shop orders buyer 1 0 0 fk"}));
    assert_contains(
        json_of(change),
        quoted(
            "'constraints':[{'name':'pk','kind':'primary_key','columns':['id','line']},"
            "{'name':'u1','kind':'unique','columns':['a','b']},{'name':'u2','kind':'unique','columns':['c']},"
            "{'name':'nn','kind':'not_null','columns':['total']},"
            "{'name':'fk','kind':'foreign_key','columns':['buyer'],"
            "'references':{'database':'crm','table':'people','columns':['id']}}]"));

    assert_false(add_rows(change, HCS_FORMAT_PRIMARY_KEYS, 1, (const char *[]){"shop orders id 1"}));
    assert_string_equal(error.text, "a constraint has no name");
    assert_int_equal(change->constraint_count, 5);
}

static void put_privilege(buffer *out, int32_t object_type, const char *principal, int32_t principal_type,
                          const char *what)
{
    thrift_open_struct(out, 1);
    thrift_put_integer(out, 1, THRIFT_I32, object_type);
    thrift_close_struct(out);
    thrift_put_text(out, 2, principal);
    thrift_put_integer(out, 3, THRIFT_I32, principal_type);
    thrift_open_struct(out, 4);
    thrift_put_text(out, 1, what);
    thrift_close_struct(out);
    thrift_close_struct(out);
}

TEST(privileges_merge_by_grantee)
{
    buffer out = buffer_new(scope);
    thrift_open_list(&out, THRIFT_ITEM, THRIFT_STRUCT, 7);
    put_privilege(&out, 3, "ann", 1, "SELECT");
    put_privilege(&out, 3, "ann", 3, "ALL");
    put_privilege(&out, 3, "ann", 1, "insert");
    put_privilege(&out, 3, "PUBLIC", 2, "SELECT");
    put_privilege(&out, 3, "public", 1, "DELETE");
    put_privilege(&out, 3, "locker", 2, "LOCK");
    put_privilege(&out, 5, "one_column", 1, "SELECT");
    hcs_change *change = new_change();
    assert_true(add(change, HCS_FORMAT_PRIVILEGES, out.data, out.size));
    assert_int_equal(change->known, HCS_PART_HIVE_GRANTS);
    assert_contains(
        json_of(change),
        quoted("'hive_grants':[{'kind':'user','name':'ann','select':true,'insert':true},"
               "{'kind':'group','name':'ann','select':true,'insert':true,'update':true,'delete':true},"
               "{'kind':'public','select':true},{'kind':'user','name':'public','delete':true}]"));
}

static const char *file_grants(const char *members, const char *beside)
{
    const char *answer =
        quoted(mem_format(scope, "{'FileStatus':{'owner':'etl','group':'bi',%s}%s}", members, beside));
    hcs_change *change = new_change();
    if (!add(change, HCS_FORMAT_FILE_STATUS, answer, strlen(answer)))
        return error.text;
    buffer out = buffer_new(scope);
    for (uint32_t i = 0; i < change->grant_count; i++) {
        const hcs_grant *grant = change->grants[i];
        const char kind = "ugrp"[grant->grantee_kind];
        buffer_format(&out, "%s%c:%s=%x", i ? " " : "", kind, grant->grantee, grant->privileges);
    }
    return out.data;
}

#define ACL(entries) ",'AclStatus':{'entries':[" entries "]}"
#define UNDER(mode) ",'Ancestors':[{'FileStatus':{'owner':'hive','group':'bi','permission':'" mode "'}}]"

/* The privileges are in hex: 1 is SELECT, 2 is INSERT, and f is all four. */
TEST(a_directorys_permissions)
{
    static const char *const cases[][3] = {
        {"'permission':'751'", "", "u:etl=f g:bi=1"},
        {"'permission':'755'", "", "u:etl=f g:bi=1 p:=1"},
        {"'permission':'664'", "", ""},
        {"'permission':'644','type':'FILE'", "", "u:etl=f g:bi=1 p:=1"},
        {"'permission':'705'", "", "u:etl=f"},
        {"'permission':'577'", "", "u:etl=1 g:bi=1 p:=1"},
        {"'permission':'1777'", "", "u:etl=f g:bi=3 p:=3"},
        {"'permission':'775','aclBit':true", "", "u:etl=f"},
        {"'permission':'750','aclBit':true", ACL("'default:user:ann:rwx'"), "u:etl=f g:bi=1"},
        {"'permission':'750','aclBit':true", ACL("'user:ann:rwx','group::---'"), "u:etl=f u:ann=1"},
        {"'permission':'775','aclBit':true", ACL("'user:ann:---','group::rwx'"), "u:etl=f"},
        {"'permission':'755'", UNDER("700"), "u:hive=1"},
        {"'permission':'755'", UNDER("710"), "g:bi=1 u:hive=1"},
        {"'permission':'755'", UNDER("711"), "u:etl=f g:bi=1 p:=1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(file_grants(cases[i][0], cases[i][1]), cases[i][2]);
    assert_contains(file_grants("'permission':'rwx'", ""), "octal permission");
    assert_contains(file_grants("'permission':'755'", UNDER("")), "octal permission");
    assert_contains(file_grants("'permission':'755'", ACL("'user:ann'")), "an entry of an ACL");
}

RUN_TESTS(cmocka_unit_test(constraints_add_up_with_their_columns_in_order),
          cmocka_unit_test(privileges_merge_by_grantee), cmocka_unit_test(a_directorys_permissions))
