package syntax

// CTE is one item of WITH.
type CTE struct {
	Name    Ident
	Columns []Ident
	// Either Query or Write is set, and Write only within a WritingWith.
	Query *Query
	Write Statement
	// Mentions counts the tables outside its own query that mean it.
	Mentions                      int
	Materialized, NotMaterialized bool
}
