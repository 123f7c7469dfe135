package rewrite

// sweeps lists all rewrites in the order that they run. Each pass has a source file
// and a golden file of its name.
var sweeps = []sweep{
	// An inner subquery is decorrelated before the one around it.
	{bottomUp, []pass{
		{"decorrelate", decorrelate},
	}},

	// These passes share a sweep because they feed each other. What a join can simplify
	// depends on the conditions that come down to it, and what it hands down in turn
	// depends on what it has simplified.
	{topDown, []pass{
		{"simplify_full_joins", simplifyFullJoins},
		{"merge_filters", mergeFilters},
		{"simplify_outer_joins", simplifyOuterJoins},
		{"unnest_array_joins", unnestArrayJoins},
		{"nest_joins", nestJoins},
		{"imply_from_ors", implyFromOrs},
		{"spread_bounds", spreadBounds},
		{"match_join_index", matchJoinIndex},
		{"drop_null_keys", dropNullKeys},
		{"push_conditions", pushConditions},
	}},

	// A rewrite that moves operators, such as grouping below a join, gets a sweep here.
	// By this point each join has its final inputs, and each condition its final place.

	// This comes last, since any rewrite may leave a column unread.
	{topDown, []pass{
		{"prune_columns", pruneColumns},
	}},
}
