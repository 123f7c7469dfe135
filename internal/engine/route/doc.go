// Package route finds which members have the tables of a statement.
//
// A statement passes through if one member has all its tables and understands its SQL.
// Its Route then has the text for that member. Any other statement must be planned.
//
// A name is bare if it does not begin with a member's name. A target is a table that the
// statement changes. A system table belongs to a member's own catalog, as pg_class does.
// Mediator views and the mediator's own tables have no member.
package route
