CREATE TEMP VIEW sales USING parquet OPTIONS (path 'sales.parquet');
CREATE TEMP VIEW stores USING parquet OPTIONS (path 'stores.parquet');
