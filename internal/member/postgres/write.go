package postgres

import (
	"database/sql"
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

func (dialect) WriteRules() dml.Rules {
	return dml.Rules{
		Returns: true, Skips: true, WatchesOneKey: true, Infers: true, Lock: " FOR NO KEY UPDATE",
		Defer:         "SET CONSTRAINTS ALL DEFERRED",
		UnderPolicies: "SELECT pg_catalog.row_security_active(%s::text)::int",
	}
}

func (dialect) Strict(verb string) string { return verb }

func (dialect) Guard(_ string, key []string) string { return dml.OnConflict(key) + " DO NOTHING" }

// Trap saves the conflicting row in a setting of the transaction, as the side effect of a condition
// that is never true.
func (dialect) Trap(p dml.Proposal) dml.Trap {
	const setting = "'mediator.proposed'"
	serial := fmt.Sprintf("'%020d'", p.Serial)
	return dml.Trap{
		Guard: dml.OnConflict(p.Key) + " DO UPDATE SET " + p.Column + " = DEFAULT WHERE pg_catalog.set_config(" + setting + ", " +
			serial + " || (excluded.*)::text, true) IS NULL",
		Caught: "SELECT " + strings.Join(p.Reads, ", ") + " FROM unnest(ARRAY(SELECT substr(s, 21)::" + p.Table +
			" FROM pg_catalog.current_setting(" + setting + ", true) s WHERE left(s, 20) = " + serial + ")) " + p.Alias,
	}
}

func (dialect) Guarded(error) bool { return false }

func (dialect) Repeats(err error) bool { return HasState(err, "23505", "23P01") }

// RowSource implements dml.BulkWriter.
func (d dialect) RowSource(p *render.Params, columns []schema.Column, values [][]value.Value) (string, error) {
	arrays := make([]string, len(columns))
	for i, c := range columns {
		texts := make([]sql.NullString, len(values[i]))
		for n, v := range values[i] {
			if v.IsNull() {
				continue
			}
			if _, err := d.Store(&render.Params{}, c, v); err != nil {
				return "", fmt.Errorf("column %s: %w", c.Name, err)
			}
			texts[n] = sql.NullString{String: v.String(), Valid: true}
		}
		array, err := pq.Array(texts).Value()
		if err != nil {
			return "", err
		}
		arrays[i] = p.Add(array) + "::text[]"
	}
	return "unnest(" + strings.Join(arrays, ", ") + ") WITH ORDINALITY", nil
}

// describeDefault adds what the column gets when it is left out.
func (c columnRow) describeDefault(w *schema.Writing) {
	numbered := c.identity || strings.HasPrefix(c.fallback, "nextval(") && strings.HasPrefix(c.Type.Name, "int")
	switch {
	case numbered && w.Auto == "":
		w.Auto = c.Name
	case c.identity, c.derived, strings.Contains(c.fallback, "nextval("):
		w.Defaults[c.Name] = ""
	case c.fallback != "":
		// As a subquery it is computed once, and an index can serve.
		w.Defaults[c.Name] = "(SELECT " + c.fallback + ")"
	}
}
