package dml

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/schema"
)

// Respeller is a Writer with character sets that have two codes for one character
// of Unicode. A key that we read may then name another row, or none.
type Respeller interface {
	// Respelled is the condition that a value of c does not come back from Unicode
	// as it is. It is empty if all do.
	Respelled(c schema.Column, ref string) string
}

// checkSpellings refuses to write by a key that may not name its row. It searches
// the table only for keys with a character that may have two codes.
func (w *TableWriter) checkSpellings(ctx context.Context, key []int, rows []Row) error {
	d, ok := w.Member.Server.(Respeller)
	if !ok {
		return nil
	}
	doubtful := func(r rune) bool { return r >= utf8.RuneSelf || strings.ContainsRune(`\~?`, r) }
	for _, at := range key {
		if slices.Contains(w.faithful, at) || !slices.ContainsFunc(rows, func(row Row) bool { return strings.ContainsFunc(row[at].Str, doubtful) }) {
			continue
		}
		r := w.renderer()
		c, ref, _ := r.Column(at)
		var found []int64
		if cond := d.Respelled(c, ref); cond != "" {
			if _, err := w.query(ctx, r, "SELECT 1 FROM "+r.table+" WHERE "+cond+" LIMIT 1", nil, &found); err != nil {
				return err
			}
		}
		if len(found) > 0 {
			return w.Member.Wrap(fmt.Errorf("writing %s by its key is not supported: column %s has a value that Unicode does not tell from another", w.Table.Name, c.Name))
		}
		w.faithful = append(w.faithful, at)
	}
	return nil
}
