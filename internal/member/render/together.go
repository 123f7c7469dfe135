package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// Union is several reads as one statement. Each row holds the number of its read, its place in that
// read, and the columns of all reads. The columns of the other reads are NULL.
type Union struct {
	Text  Text
	Types []value.Type
	// Columns lists, for each read, the positions of its columns.
	Columns [][]int
}

// Together writes reads as one statement. Each has one chunk from Split, or nil keys.
func (t Target) Together(env *expr.Env, reads []*Read, keys []*value.Batch) (u Union, err error) {
	u.Types, u.Columns = []value.Type{value.Int8Type, value.Int8Type}, make([][]int, len(reads))
	for i, read := range reads {
		for _, stored := range read.stored {
			u.Columns[i] = append(u.Columns[i], len(u.Types))
			u.Types = append(u.Types, stored)
		}
	}
	r := t.Renderer(nil, env)
	u.Text, err = r.Finish(writeTogether(r, reads, keys, u.Columns, len(u.Types)))
	return u, err
}

func writeTogether(r *Renderer, parts []*Read, keys []*value.Batch, columns [][]int, width int) string {
	var tables, reads, branches []string
	all := []string{"0", "0"}
	for i, part := range parts {
		list := slices.Repeat([]string{"NULL"}, width)
		list[0], list[1] = fmt.Sprint(i), "row_number() OVER ()"
		var names []string
		for _, c := range columns[i] {
			list[c] = fmt.Sprint("c", c)
			names = append(names, list[c])
		}
		all = append(all, names...)
		if names == nil {
			names = []string{"nothing"}
		}
		read, table := *part, fmt.Sprint("_mediator_read", i)
		r.from = read.sel.From
		if len(read.sel.Order) > 0 && r.limit(read.sel.Limit) == "" {
			// Without a limit, MySQL would drop the order.
			read.sel.Limit = expr.Const(value.OfInt(math.MaxInt64), value.Int8Type)
		}
		tables = append(tables, table)
		reads = append(reads, table+" ("+strings.Join(names, ", ")+") AS ("+read.write(r, read.matching(r, keys[i]), nil)+")")
		branches = append(branches, "SELECT "+strings.Join(list, ", ")+" FROM "+table)
	}
	// The first branch has no rows. It gives the NULLs of the others their types.
	return "WITH " + strings.Join(reads, ", ") + " SELECT " + strings.Join(all, ", ") + " FROM " + strings.Join(tables, ", ") +
		" WHERE 1 = 0 UNION ALL " + strings.Join(branches, " UNION ALL ")
}
