-- One row per table, view, macro, sequence, type and schema of $database. Reads DuckDB's catalog.
with everything (kind, schema, name, database, comment) as (
    select 'table', schema_name, table_name, database_name, comment from duckdb_tables()
    union
    select 'view', schema_name, view_name, database_name, comment
    from duckdb_views() where not internal
    union
    select 'sequence', schema_name, sequence_name, database_name, comment from duckdb_sequences()
    union
    select 'type', schema_name, type_name, database_name, comment
    from duckdb_types() where not internal
    union
    select 'schema', schema_name, '', database_name, comment
    from duckdb_schemas() where not internal
    union
    select replace(function_type, 'table_macro', 'macro table'), schema_name, function_name,
        database_name, comment
    from duckdb_functions() where $with_macros and not internal
)
select kind, schema, name, comment from everything where database = $database order by all
