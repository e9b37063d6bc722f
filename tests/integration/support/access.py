"""Who may do what in a PostgreSQL target."""


def grants(postgres, name="s.t"):
    """Each as "role PRIVILEGE", without the owner's."""
    found = postgres.query(
        """SELECT CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END || ' ' || privilege_type
           FROM pg_class, aclexplode(relacl) WHERE oid = %s::regclass AND grantee <> relowner""",
        name,
    )
    return {grant for (grant,) in found}


def owner(postgres, name):
    return postgres.query("SELECT relowner::regrole::text FROM pg_class WHERE oid = %s::regclass", name)[0][0]


def may_use(postgres, schema, role="analyst"):
    return postgres.query("SELECT has_schema_privilege(%s, %s, 'USAGE')", role, schema)[0][0]


def readable_columns(postgres, name="s.t", role="analyst"):
    found = postgres.query(
        """SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0
           AND has_column_privilege(%s, attrelid, attnum, 'SELECT')""",
        name,
        role,
    )
    return {column for (column,) in found}


def table(**parts):
    """The change JSON of s.t."""
    return [
        {"change": "table", "database": "s", "table": "t", "columns": [{"name": "a", "type": "int"}]} | parts
    ]


def may(name, *privileges, kind="user"):
    return {"kind": kind, "name": name} | dict.fromkeys(privileges, True)
