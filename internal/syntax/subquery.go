package syntax

import (
	"runtime"
	"sync"
	"weak"
)

// Source is a subquery as it was written, for a member that can run what we cannot.
type Source struct {
	Text string
	// Tail is the SEARCH or CYCLE clause that follows the query of a CTE, and Added counts the
	// columns that it adds.
	Tail  string
	Added int
	// Params returns the index of the argument of each placeholder in Text, in order.
	Params func() []int
}

// Unread stands for a subquery that the parser has refused, or could not read.
type Unread struct {
	Source *Source
	Err    error
	// Label is what PostgreSQL calls its first column, as far as tokens tell.
	Label Ident
}

func (*Unread) body() {}

// sources maps weak pointers to nodes to their *Source. It stands beside the trees, since
// two subqueries that are spelled differently must still be deeply equal.
var sources sync.Map

// KeepSource records how a node was written, for as long as the node lives.
func KeepSource[Node any](node *Node, s *Source) {
	key := weak.Make(node)
	if _, replaced := sources.Swap(key, s); !replaced {
		runtime.AddCleanup(node, func(key weak.Pointer[Node]) { sources.Delete(key) }, key)
	}
}

// SourceOf returns what KeepSource has recorded of a node, or nil.
func SourceOf[Node any](node *Node) *Source {
	found, _ := sources.Load(weak.Make(node))
	s, _ := found.(*Source)
	return s
}

// BodySource returns the text of a subquery or of an operand of a set operation. It is nil
// for the statement's own query.
func BodySource(b Body) *Source {
	switch b := b.(type) {
	case *Unread:
		return b.Source
	case *Query:
		return SourceOf(b)
	case *Select:
		return SourceOf(b)
	case *SetOp:
		return SourceOf(b)
	case *Values:
		return SourceOf(b)
	}
	return nil
}
