-- One row per block of the file that holds a part of $table. Reads DuckDB's catalog.
select distinct unnest([block_id] || additional_block_ids) from pragma_storage_info($table)
