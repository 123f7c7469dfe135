package dml

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/schema"
)

// CharsetChecker is a member.Server with character sets that have two codes for one character of
// Unicode. A key that we read may then name another row, or none.
type CharsetChecker interface {
	// Respelled writes the condition that a value of c changes on its way to Unicode and back. It
	// returns "" if no value can.
	Respelled(c schema.Column, ref string) string
}

// checkSpellings refuses to write by a key that may not name its row. It searches
// the table only for keys with a character that may have two codes.
func (w *TableWriter) checkSpellings(ctx context.Context, key []int, rows []Row) error {
	d, ok := w.Member.Server.(CharsetChecker)
	if !ok {
		return nil
	}
	doubtful := func(r rune) bool { return r >= utf8.RuneSelf || strings.ContainsRune(`\~?`, r) }
	for _, at := range key {
		if slices.Contains(w.checkedKeys, at) || !slices.ContainsFunc(rows, func(row Row) bool { return strings.ContainsFunc(row[at].Str, doubtful) }) {
			continue
		}
		s := w.newStatement()
		c, ref, _ := s.renderer.Column(at)
		var found []int64
		if cond := d.Respelled(c, ref); cond != "" {
			if _, err := w.query(ctx, s, "SELECT 1 FROM "+s.table+" WHERE "+cond+" LIMIT 1", nil, &found); err != nil {
				return err
			}
		}
		if len(found) > 0 {
			return w.Member.Wrap(fmt.Errorf("writing %s by its key is not supported: column %s has a value that Unicode does not tell from another", w.Table.Name, c.Name))
		}
		w.checkedKeys = append(w.checkedKeys, at)
	}
	return nil
}
