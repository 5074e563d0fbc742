-- The temporary table is from the previous migration.
INSERT INTO migrated SELECT id FROM staging;
