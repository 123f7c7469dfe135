package syntax

// CTE is one item of WITH.
type CTE struct {
	Name    Ident
	Columns []Ident
	Query   *Query
	// Mentions counts the tables outside its own query that mean it.
	Mentions                      int
	Materialized, NotMaterialized bool
}
