package lex

import "github.com/mediator/mediator/internal/syntax"

const reservedEverywhere = `all and as asc between both case check collate constraint create cross current_date current_time
	current_timestamp current_user default desc distinct else except false fetch for from group having in inner intersect into
	is join lateral leading left like limit localtime localtimestamp natural not null on or order outer right select table
	then to trailing true union using when where with `

// Reserved holds the words that cannot name a column or a table unless quoted.
// MySQL reserves more, such as KEY and RANGE; they are harmless as names here.
var Reserved = [...]WordSet{
	syntax.Postgres: Words(reservedEverywhere + `any array asymmetric cast do end full ilike isnull notnull offset only overlaps
		placing returning similar some symmetric tablesample variadic window`),
	syntax.MySQL: Words(reservedEverywhere + `binary div dual exists force ignore interval lock mod partition regexp rlike separator set
		straight_join update use values xor`),
}
