/* Who may do what with a table, by Hive's privileges or by the permissions of its directory. */
#include "decode/hive/objects.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"

/* Field ids and constants, from hive_metastore.thrift. */
enum {
    PRIVILEGE_OBJECT = 1,
    PRIVILEGE_PRINCIPAL = 2,
    PRIVILEGE_PRINCIPAL_TYPE = 3,
    PRIVILEGE_GRANT = 4,
    OBJECT_TYPE = 1,
    GRANT_PRIVILEGE = 1,

    OBJECT_IS_TABLE = 3,
    PRINCIPAL_IS_USER = 1,
    PRINCIPAL_IS_ROLE = 2,
    PRINCIPAL_IS_GROUP = 3,
};

enum {
    MAY_WRITE = HCS_MAY_INSERT | HCS_MAY_UPDATE | HCS_MAY_DELETE,
    MODE_READ = 4,
    MODE_WRITE = 2,
    MODE_SEARCH = 1,
    MODE_ALL = 7,
    MODE_STICKY = 01000,
};

/* ---- A set of grants, in the order in which their grantees came ---- */

static void merge(arena *model, map *grants, hcs_grant grant)
{
    if (!grant.privileges)
        return;
    AUTO_FREE char *key = mem_format(NULL, "%u %u %s", grant.part, grant.grantee_kind, grant.grantee);
    hcs_grant *existing = map_get(grants, key);
    if (existing)
        existing->privileges |= grant.privileges;
    else
        map_put(grants, key, arena_copy(model, &grant, sizeof(grant)));
}

static map *grants_of(arena *model, const hcs_change *change)
{
    map *grants = map_new(NULL);
    for (uint32_t at = 0; at < change->grant_count; at++)
        merge(model, grants, *change->grants[at]);
    return grants;
}

static void store(arena *model, const map *grants, uint32_t part, hcs_change *change)
{
    const hcs_grant **all = arena_array(model, const hcs_grant *, map_count(grants));
    change->grants = all;
    change->grant_count = 0;
    MAP_FOREACH(entry, grants)
        all[change->grant_count++] = entry->value;
    change->known |= part;
}

/* ---- Hive's privileges ---- */

static uint32_t privileges_named(const char *name)
{
    static const struct {
        const char *name;
        uint32_t privileges;
    } known[] = {
        {"SELECT", HCS_MAY_SELECT}, {"INSERT", HCS_MAY_INSERT},          {"UPDATE", HCS_MAY_UPDATE},
        {"DELETE", HCS_MAY_DELETE}, {"ALL", HCS_MAY_SELECT | MAY_WRITE},
    };
    for (size_t at = 0; name && at < COUNT_OF(known); at++)
        if (strcasecmp(name, known[at].name) == 0)
            return known[at].privileges;
    return 0;
}

static bool add_privilege(arena *model, map *grants, const thrift *privilege, errbuf *error)
{
    /* A grant on some columns must not open the whole table. */
    if (thrift_integer(thrift_get(thrift_get(privilege, PRIVILEGE_OBJECT), OBJECT_TYPE), 0) !=
        OBJECT_IS_TABLE)
        return true;
    const int64_t type = thrift_integer(thrift_get(privilege, PRIVILEGE_PRINCIPAL_TYPE), 0);
    hcs_grant grant = {
        .grantee = model_text(model, slice_of_thrift(thrift_get(privilege, PRIVILEGE_PRINCIPAL))),
        .grantee_kind = type == PRINCIPAL_IS_USER   ? HCS_GRANTEE_USER
                        : type == PRINCIPAL_IS_ROLE ? HCS_GRANTEE_ROLE
                                                    : HCS_GRANTEE_GROUP,
        .privileges = privileges_named(
            thrift_text(thrift_get(thrift_get(privilege, PRIVILEGE_GRANT), GRANT_PRIVILEGE))),
        .part = HCS_PART_HIVE_GRANTS,
    };
    if (!grant.grantee || !*grant.grantee || type < PRINCIPAL_IS_USER || type > PRINCIPAL_IS_GROUP)
        return error_set(error, "a privilege names no user, role or group");
    if (type == PRINCIPAL_IS_ROLE && strcasecmp(grant.grantee, "public") == 0) {
        grant.grantee = "";
        grant.grantee_kind = HCS_GRANTEE_PUBLIC;
    }
    merge(model, grants, grant);
    return true;
}

bool grants_add_privileges(arena *model, const thrift *privileges, hcs_change *change, errbuf *error)
{
    AUTO_FREE map *grants = grants_of(model, change);
    THRIFT_FOREACH(privilege, privileges)
        if (!add_privilege(model, grants, privilege, error))
            return false;
    store(model, grants, HCS_PART_HIVE_GRANTS, change);
    return true;
}

/* ---- A directory's permissions ----
 *
 * HDFS judges a user by the first of these that applies: the owner's bits, an entry for that user, the
 * entries for the user's groups, and the bits for others. An earlier one can deny what a later one allows. A
 * target's grants only add up, and we do not know who is in which group. So a grantee gets only what HDFS
 * allows to every user that it may stand for.
 */

/* One line of an ACL, or one digit of a mode. The bits for others are those of HCS_GRANTEE_PUBLIC. */
typedef struct permission {
    uint32_t kind; /* HCS_GRANTEE_* */
    const char *name;
    unsigned mode;
} permission;

typedef struct inode {
    permission *entries; /* the owner's comes first */
    uint32_t count;
    bool is_file;
    bool is_sticky;
} inode;

static void add_entry(const void *owner, inode *node, permission entry)
{
    entry.mode &= MODE_ALL;
    mem_push(owner, node->entries, node->count, entry);
}

/* "user:NAME:r-x" or "group:NAME:r-x", where the directory's own group has no name. */
static bool add_acl_entry(const void *owner, inode *node, const char *text, const char *group, unsigned mask)
{
    const char *name = text ? strchr(text, ':') : NULL;
    const char *letters = name ? strrchr(name + 1, ':') : NULL;
    const bool is_user = letters && text_starts_with(text, "user:");
    if (!letters || strlen(letters) != 4 || !(is_user || text_starts_with(text, "group:")))
        return false;
    const unsigned mode = (letters[1] == 'r' ? MODE_READ : 0) | (letters[2] == 'w' ? MODE_WRITE : 0) |
                          (letters[3] == 'x' ? MODE_SEARCH : 0);
    name = mem_bytes(owner, name + 1, (size_t)(letters - name - 1));
    add_entry(owner, node,
              (permission){is_user ? HCS_GRANTEE_USER : HCS_GRANTEE_GROUP, *name || is_user ? name : group,
                           mode & mask});
    return true;
}

static bool read_inode(const void *owner, const json *answer, inode *node, errbuf *error)
{
    const json *status = json_get(answer, "FileStatus");
    const char *user = json_text(json_get(status, "owner"));
    const char *group = json_text(json_get(status, "group"));
    const char *octal = json_text(json_get(status, "permission"));
    if (!user || !group || !octal || !*octal || strlen(octal) > 4 || octal[strspn(octal, "01234567")])
        return error_set(error, "not a FileStatus with an owner, a group and an octal permission");
    const unsigned mode = (unsigned)strtoul(octal, NULL, 8);
    node->is_file = text_equal(json_text(json_get(status, "type")), "FILE");
    node->is_sticky = mode & MODE_STICKY;
    add_entry(owner, node, (permission){HCS_GRANTEE_USER, user, mode >> 6});

    /* With entries other than defaults, the group's digit is the mask over them all. */
    const json *acl = json_get(json_get(answer, "AclStatus"), "entries");
    JSON_FOREACH(item, acl) {
        const char *text = json_text(item);
        if (!(text && text_starts_with(text, "default:")) &&
            !add_acl_entry(owner, node, text, group, mode >> 3))
            return error_set(error, "an entry of an ACL is not of the form user:NAME:rwx or group:NAME:rwx");
    }
    if (!json_is(acl, JSON_ARRAY) && json_is(json_get(status, "aclBit"), JSON_TRUE)) {
        add_entry(owner, node, (permission){HCS_GRANTEE_USER, ""}); /* an unknown ACL may deny anyone */
        add_entry(owner, node, (permission){HCS_GRANTEE_GROUP, ""});
    } else if (node->count == 1) {
        add_entry(owner, node, (permission){HCS_GRANTEE_GROUP, group, mode >> 3});
    }
    add_entry(owner, node, (permission){HCS_GRANTEE_PUBLIC, "", mode});
    return true;
}

static bool is_for(const permission *entry, const permission *who)
{
    return entry->kind == who->kind && text_equal(entry->name, who->name);
}

static bool allows(const inode *node, const permission *who, unsigned access)
{
    bool all_users = true;
    bool all_the_rest = true;
    bool own_group = false;
    for (const permission *entry = node->entries; entry < node->entries + node->count; entry++) {
        const bool is_allowed = (entry->mode & access) == access;
        if (who->kind == HCS_GRANTEE_USER && is_for(entry, who))
            return is_allowed;
        *(entry->kind == HCS_GRANTEE_USER ? &all_users : &all_the_rest) &= is_allowed;
        own_group |= who->kind == HCS_GRANTEE_GROUP && is_for(entry, who) && is_allowed;
    }
    return (all_users || who->kind == HCS_GRANTEE_USER) && (own_group || all_the_rest);
}

/* `path` begins with the table's directory, and goes on with its ancestors. */
static uint32_t privileges_of(const permission *who, const inode *path, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        if (!allows(&path[i], who, MODE_SEARCH))
            return 0;
    const unsigned search = path->is_file ? 0 : MODE_SEARCH;
    /* In a sticky directory, only its owner may remove the files of others. */
    const uint32_t writes = path->is_sticky && !is_for(path->entries, who) ? HCS_MAY_INSERT : MAY_WRITE;
    return (allows(path, who, MODE_READ | search) ? HCS_MAY_SELECT : 0) |
           (allows(path, who, MODE_WRITE | search) ? writes : 0);
}

bool grants_add_file_status(arena *model, const json *answer, hcs_change *change, errbuf *error)
{
    const json *ancestors = json_get(answer, "Ancestors");
    const uint32_t count = 1 + (json_is(ancestors, JSON_ARRAY) ? ancestors->size : 0);
    AUTO_FREE inode *path = mem_array(NULL, inode, count);
    for (uint32_t i = 0; i < count; i++)
        if (!read_inode(path, i ? &ancestors->items[i - 1] : answer, &path[i], error))
            return false;

    /* One whom only an ancestor names is worth a grant where that ancestor keeps the public out. */
    const uint32_t for_all = privileges_of(&(permission){HCS_GRANTEE_PUBLIC, ""}, path, count);
    AUTO_FREE map *grants = grants_of(model, change);
    for (const inode *node = path; node < path + count; node++)
        for (const permission *who = node->entries; who < node->entries + node->count; who++) {
            const bool is_named = *who->name || who->kind == HCS_GRANTEE_PUBLIC;
            const uint32_t privileges =
                is_named ? privileges_of(who, path, count) & ~(node == path ? 0 : for_all) : 0;
            if (privileges)
                merge(model, grants,
                      (hcs_grant){model_text(model, (slice){who->name, strlen(who->name)}), who->kind,
                                  privileges, HCS_PART_FILE_GRANTS});
        }
    store(model, grants, HCS_PART_FILE_GRANTS, change);
    return true;
}
