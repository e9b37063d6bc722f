\echo Use "CREATE EXTENSION hcatsync_fdw" to load this file. \quit

CREATE FUNCTION hcatsync_fdw_handler() RETURNS fdw_handler
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION hcatsync_fdw_validator(text[], oid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FOREIGN DATA WRAPPER hcatsync_fdw
    HANDLER hcatsync_fdw_handler VALIDATOR hcatsync_fdw_validator;
