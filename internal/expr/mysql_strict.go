package expr

import "github.com/mediator/mediator/internal/value"

// Strictly makes e fail on a division by zero and on text that is not wholly a
// number, as MySQL does in a value that is to be stored.
func Strictly(e *Expr) *Expr {
	return e.Rewrite(func(n *Expr) *Expr {
		if readsNumber(n) {
			text := Strictly(n.Args[0])
			return apply(n.Name, n.Type, apply("wholly_number", text.Type, text))
		}
		if n.Op != OpFunc || len(n.Args) != 2 {
			return nil
		}
		name, divisor := n.Name, n.Args[1]
		switch {
		case name == "mysql_divide":
			name = "mysql_divide_strictly"
		case (name == "/" || name == "%" || name == "div") && divisor.Op == OpFunc && divisor.Name == "nonzero":
			divisor = divisor.Args[0]
		default:
			return nil
		}
		return &Expr{Op: OpFunc, Name: name, Type: n.Type, Args: []*Expr{Strictly(n.Args[0]), Strictly(divisor)}}
	})
}

// readsNumber reports whether e takes the number that text starts with.
func readsNumber(e *Expr) bool {
	if e.Op != OpFunc || e.Name != "mysql_double" && e.Name != "mysql_decimal" && e.Name != "mysql_integer" {
		return false
	}
	return e.Args[0].Type.Kind == value.Text && e.Args[0].Name != "mysql_json_number"
}
