package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
)

// grants says what a refusal of each kind of object asks for.
var grants = map[string]string{
	"database": "connecting needs GRANT CONNECT, and making a schema CREATE",
	"schema":   "using it needs GRANT USAGE, and making a table in it CREATE",
	"table":    "reading it needs GRANT SELECT, and writing it INSERT, UPDATE or DELETE; locking its rows, as a planned DELETE does, needs UPDATE",
	"sequence": "inserting with it needs GRANT USAGE",
}

// Advise implements member.Adviser. A *pq.Error keeps its type, so that type assertions work.
func (dialect) Advise(err error) error {
	if lostToPooler(err) {
		return withAdvice(err, poolerAdvice)
	}
	if !HasState(err, "42501") {
		return err
	}
	for object, grant := range grants {
		if strings.Contains(err.Error(), "permission denied for "+object) {
			return withAdvice(err, grant)
		}
	}
	return err
}

func withAdvice(err error, advice string) error {
	if own, ok := err.(*pq.Error); ok { //nolint:errorlint // A wrapper's text is already made.
		advised := *own
		advised.Message += "; " + advice
		return &advised
	}
	return fmt.Errorf("%w; %s", err, advice)
}

// hiddenSQL finds a table in a schema that search_path names, but that the
// server passes over for want of USAGE.
const hiddenSQL = `SELECT n.nspname` + relations + `c.relname::text = $1 AND NOT pg_catalog.has_schema_privilege(n.oid, 'USAGE')
 AND pg_catalog.quote_ident(n.nspname) = ANY (pg_catalog.regexp_split_to_array(current_setting('search_path'), ' *, *'))`

// explainHidden returns an error for a bare name that was not found, if a missing privilege hides
// its table.
func explainHidden(ctx context.Context, q member.Querier, name string) error {
	schemas, err := member.TextColumn(ctx, q, hiddenSQL, name)
	if err != nil || len(schemas) == 0 {
		return err
	}
	return fmt.Errorf("%w: %s; the one in schema %s needs GRANT USAGE on that schema", member.ErrNoTable, name, schemas[0])
}
