-- The kinds of type and collation that only users create.
CREATE TYPE level AS ENUM ('low', 'mid', 'high', 'High', 'é ', '', '10', '9');
ALTER TYPE level ADD VALUE 'lowest' BEFORE 'low';
CREATE SCHEMA other;
-- These have the names of built-in types.
CREATE TYPE other.text AS ENUM ('b', 'a');
CREATE TYPE other.int4 AS ENUM ('2', '1', '10');
CREATE DOMAIN other.date AS citext;
CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION digits (provider = icu, locale = 'en-u-kn');
CREATE DOMAIN grade AS level;
CREATE DOMAIN email AS citext;
CREATE DOMAIN work_email AS email;
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE DOMAIN price AS numeric(8, 2);
CREATE DOMAIN code AS character(12);
CREATE DOMAIN label AS varchar(12);
CREATE DOMAIN caseless AS text COLLATE no_case;
CREATE DOMAIN swedish AS text COLLATE "sv-x-icu";
CREATE DOMAIN flag AS boolean;
CREATE DOMAIN moment AS timestamptz(0);
CREATE DOMAIN document AS jsonb;
CREATE DOMAIN numbers AS integer[];
CREATE TYPE pair AS (n numeric, s citext);
CREATE TYPE floatrange AS RANGE (subtype = float8);
