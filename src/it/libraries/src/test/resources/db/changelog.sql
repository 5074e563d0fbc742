--liquibase formatted sql

--changeset shop:1
CREATE TEMPORARY TABLE staged AS SELECT 8 AS id;

--changeset shop:2
CREATE TABLE changed AS SELECT id FROM staged;
