CREATE TABLE t (id int PRIMARY KEY, e enum('low', 'mid', 'high'), s set('z', 'a'), j json, word int INVISIBLE);
INSERT INTO t VALUES (1, 'high', 'a', '{"a": 1}'), (2, 'low', 'z', '[]');
