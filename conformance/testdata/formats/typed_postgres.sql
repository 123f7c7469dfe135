CREATE EXTENSION citext;
CREATE TYPE level AS ENUM ('low', 'mid', 'high');
CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE TABLE t (id int PRIMARY KEY, s level, c citext, n text COLLATE blind, word text);
INSERT INTO t VALUES (1, 'high', 'Ida', 'José', 'b'), (2, 'low', 'IDA', 'jose', 'a');
