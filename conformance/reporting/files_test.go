package reporting

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// A file of testdata/reporting is named after its dialect and its subject. Its statements
// follow those of that dialect's file in testdata/reporting/tables. Each query must give the
// rows, names and types that the judge gives, or fail as it does there. A comment before a
// statement changes that:
//
//	-- in own         it sets up the member whose kind is the dialect's, and the judge
//	-- in other       it sets up the member of another kind, and the judge
//	-- args: [1, [2]] it has these arguments, written in JSON
//	-- invalid        the judge rejects it, and so must the mediator
//	-- refused: text  the mediator fails with an error that matches the pattern
//	-- live           only a live plan can answer it
//	-- MariaDB        it is skipped if the judge is MySQL
//	-- MySQL          it is skipped if the judge is MariaDB
func TestFiles(t *testing.T) {
	t.Parallel()
	files, err := fs.Glob(os.DirFS(filepath.Join(harness.ProjectRoot(t), "conformance/testdata/reporting")), "*.sql")
	harness.Check(t, err)
	for _, file := range files {
		dialect := harness.Postgres
		if strings.HasPrefix(file, "mysql-") {
			dialect = harness.MySQL
		}
		t.Run(strings.TrimSuffix(file, ".sql"), func(t *testing.T) {
			t.Parallel()
			harness.ForKinds(t, harness.Sample(t, 1, []*harness.Kind{dialect.OtherServer(), harness.SQLite}), func(t *testing.T, other *harness.Kind) {
				s := newSite(t, dialect, other, "", harness.ReadStatements(t, "reporting/"+file))
				s.compareAll(t)
			})
		})
	}
}

// site is a mediator over two members, and a judge that has the tables of both.
type site struct {
	harness.Mediator
	own, other harness.Member
	judge      harness.Client
	queries    []harness.Statement
}

// newSite runs the set-up among the dialect's tables and statements, and keeps the queries.
func newSite(t *testing.T, dialect, other *harness.Kind, options string, statements []harness.Statement) *site {
	s := &site{own: harness.NewMember(t, "own", dialect), other: harness.NewMember(t, "other", other)}
	judge := harness.NewMember(t, "judge", dialect)
	for _, statement := range slices.Concat(harness.ReadStatements(t, "reporting/tables/"+dialect.Name+".sql"), statements) {
		home, setsUp := map[string]harness.Member{"in own": s.own, "in other": s.other}[statement.Name]
		if !setsUp {
			s.queries = append(s.queries, statement)
			continue
		}
		for _, m := range []harness.Member{home, judge} {
			m.Exec(t, strings.ReplaceAll(statement.Text, "{timestamp}", m.Kind.Timestamp))
		}
	}
	s.judge = judge.Oracle(t)
	s.Mediator = harness.Open(t, "mediator.timezone=UTC; mediator.dialect="+dialect.Name+"; "+options, s.own, s.other)
	return s
}

func (s *site) compareAll(t *testing.T) {
	s.Exec(t, "CREATE JOIN INDEX sold ON item i JOIN sale s ON s.item_id = i.id")
	s.TakeSnapshot(t, "own")
	s.TakeSnapshot(t, "other")
	isMariaDB := s.own.Kind == harness.MySQL && s.own.IsMariaDB(t)
	for _, q := range s.queries {
		if skipped := q.Name == "MariaDB" && !isMariaDB || q.Name == "MySQL" && isMariaDB; !skipped {
			s.compare(t, q)
		}
	}
}

func (s *site) compare(t *testing.T, q harness.Statement) {
	if pattern, refused := strings.CutPrefix(q.Name, "refused: "); refused {
		s.Live().Refuses(t, q.Text, pattern)
		return
	}
	args := argsOf(t, q)
	want, failure := s.describe(t, s.judge, q.Text, args)
	if (failure != nil) != (q.Name == "invalid") {
		t.Errorf("%s\nthe judge's error is %v", q.Text, failure)
		return
	}
	clients := []harness.Client{s.Live(), s.Indexed(), s.FromSnapshots()}
	if q.Name == "live" {
		clients = clients[:1]
	}
	for _, c := range clients {
		got, err := s.describe(t, c, q.Text, args)
		switch {
		case err != nil && strings.Contains(err.Error(), "no join index can answer"):
		case (err != nil) != (failure != nil) || err != nil && strings.Contains(err.Error(), "internal error"):
			t.Errorf("%s\nplan %s: error %v, and the judge's is %v", q.Text, c.Plan, err, failure)
			return
		default:
			if diff := harness.DiffRows(got, want, true); diff != "" {
				t.Errorf("%s\nplan %s: %s", q.Text, c.Plan, diff)
				return
			}
		}
	}
}

func argsOf(t *testing.T, q harness.Statement) (args []any) {
	if text, ok := strings.CutPrefix(q.Name, "args: "); ok {
		harness.Check(t, json.Unmarshal([]byte(text), &args))
	}
	for i, arg := range args {
		if list, ok := arg.([]any); ok {
			args[i] = pq.Array(list)
		} else if f, ok := arg.(float64); ok && f == float64(int64(f)) {
			args[i] = int64(f)
		}
	}
	return args
}

// comparedTypes matches the names of PostgreSQL's types that no other member has in the place
// of another.
var comparedTypes = regexp.MustCompile(`^(_?(BOOL|NUMERIC|FLOAT8|JSONB?|DATE|TIMESTAMP(TZ)?|INTERVAL|UUID|INET|CIDR|\w+RANGE)|_(TEXT|INT[248]))$`)

// describe gives a query's column names, their types in the postgres dialect, and its rows.
func (s *site) describe(t *testing.T, c harness.Client, query string, args []any) ([]string, error) {
	rows, err := c.On.QueryContext(c.Context(t.Context()), query, args...)
	if err != nil {
		return nil, err
	}
	types, err := rows.ColumnTypes()
	harness.Check(t, err)
	a, err := harness.ReadAnswer(rows, nil)
	if err = cmp.Or(err, rows.Err()); err != nil {
		return nil, err
	}
	if !harness.IsOrdered(query) && !strings.Contains(query, "WITH ROLLUP") {
		slices.Sort(a.Rows)
	}
	// All of SQLite's integers are bigints, which changes the types that are computed from them.
	heading, comparesTypes := a.Columns, s.own.Kind == harness.Postgres && s.other.Kind != harness.SQLite
	for i, typ := range types {
		if name := typ.DatabaseTypeName(); comparesTypes && comparedTypes.MatchString(name) {
			heading[i] += " " + name
		}
	}
	return append([]string{strings.Join(heading, "|")}, a.Rows...), nil
}
