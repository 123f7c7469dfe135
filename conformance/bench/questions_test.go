package bench

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// question is a workload with placeholders, and arguments to take turns with.
type question struct {
	name, query string
	cases       []questionCase
}

// questionCase is one set of arguments, and the oracle's rows for them.
type questionCase struct {
	args []any
	want []string
}

// writersCountry is where the writers work. No question asks for it.
const writersCountry = "ZA"

// parameterized puts placeholders where a workload has its constants.
var parameterized = strings.NewReplacer("= 4201", "= $1", "'user4201@example.com'", "$1", "LIMIT 50", "LIMIT $1", "'DE'", "$1", "'garden'", "$2")

// questionsOf draws the same arguments in every run.
func questionsOf(b *testing.B, s fixture.Shop) (questions []question) {
	oracle, random := s.Oracle.Direct(), rand.New(rand.NewPCG(1, 2))
	draw := func(n int, query string) []string {
		rows := oracle.Query(b, query+" ORDER BY 1").Rows
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		return rows[:n]
	}
	const settled = " FROM crm.customers WHERE country <> '" + writersCountry + "'"
	args := map[string][][]any{"W4": {nil}, "W5": {nil}, "W6": {nil}}
	for _, customer := range draw(1000, "SELECT id, email"+settled) {
		var id int64
		var email string
		_, err := fmt.Sscanf(customer, "%d|%s", &id, &email)
		harness.Check(b, err)
		args["W1"], args["W2"] = append(args["W1"], []any{id}), append(args["W2"], []any{email})
	}
	for _, limit := range []int64{50, 48, 52, 49, 51} {
		args["W3"] = append(args["W3"], []any{limit})
	}
	categories := draw(8, "SELECT DISTINCT category FROM catalog.products")
	for i, country := range draw(8, "SELECT DISTINCT country"+settled) {
		args["W7"] = append(args["W7"], []any{country, categories[i]})
	}
	for _, w := range s.Workloads {
		q := question{name: w.Name, query: parameterized.Replace(w.Query)}
		for _, a := range args[w.Name] {
			q.cases = append(q.cases, questionCase{a, oracle.Query(b, q.query, a...).Rows})
		}
		questions = append(questions, q)
	}
	return questions
}

// inlined writes a case's own arguments into a query, for peers without placeholders.
func inlined(query string, args []any) string {
	for i, arg := range args {
		text := fmt.Sprint(arg)
		if _, isText := arg.(string); isText {
			text = "'" + strings.ReplaceAll(text, "'", "''") + "'"
		}
		query = strings.ReplaceAll(query, fmt.Sprint("$", i+1), text)
	}
	return query
}

// preparedOn answers by a prepared statement.
func preparedOn(ctx context.Context, b *testing.B, db *sql.DB, query string) answerer {
	stmt, err := db.PrepareContext(ctx, query)
	harness.Check(b, err)
	b.Cleanup(func() { stmt.Close() })
	return func(args []any) ([]harness.Row, error) {
		_, rows, err := harness.ReadRows(stmt.QueryContext(ctx, args...))
		return rows, err
	}
}

// contenderOf is the mediator as a contender, with the options of c.
func contenderOf(b *testing.B, m harness.Mediator, name string, c harness.Client) contender {
	m.DB.SetMaxIdleConns(manyClients)
	return contender{name, func(q question) answerer { return preparedOn(c.Context(context.Background()), b, m.DB, q.query) }}
}

// poolOf reaches m by its own driver, set up as an application would.
func poolOf(t testing.TB, m harness.Member) *sql.DB {
	name, dsn := "postgres", m.URL
	if m.Kind == harness.MySQL {
		cfg := m.MySQLConfig(t)
		cfg.ParseTime = true
		name, dsn = "mysql", cfg.FormatDSN()
	}
	db, err := sql.Open(name, dsn)
	harness.Check(t, err)
	t.Cleanup(func() { db.Close() })
	db.SetMaxIdleConns(manyClients)
	return db
}

const trustPolls = "sales.trust_polls=on"

// plans is a shop with everything that the mediator can build over it.
type plans struct {
	fixture.Shop
	questions                      []question
	keys, checked, include, copied harness.Mediator
}

func buildPlans(b *testing.B, s fixture.Shop, questions []question) *plans {
	p := &plans{Shop: s, questions: questions, keys: s.OpenIndexed(b, false, trustPolls), include: s.OpenIndexed(b, true)}
	p.copied = harness.Open(b, "mediator.memory=4GB", s.CRM, s.Catalog, s.Sales)
	for _, name := range []string{"crm", "catalog", "sales"} {
		p.copied.TakeSnapshot(b, name)
	}
	// A race is too short to bring every chunk that its lookups need into memory.
	for _, q := range questions {
		for _, c := range q.cases {
			p.copied.FromSnapshots().Query(b, q.query, c.args...)
		}
	}
	return p
}

// contenders lists those of the given names. A 0 in one stands for freshness = 0.
func (p *plans) contenders(b *testing.B, names ...string) (all []contender) {
	for _, name := range names {
		m, c := p.keys, harness.Client{}.Within("1s")
		if strings.Contains(name, "include") {
			m = p.include
		}
		if strings.Contains(name, "checked") {
			m = p.checked
		}
		if strings.HasSuffix(name, "0") {
			c = c.Within("0s")
		}
		switch strings.Fields(name)[0] {
		case "hand":
			all = append(all, contender{name, newHandWritten(b, p.Shop).answerer})
			continue
		case "live":
			c = c.Live()
		case "keys", "checked", "include":
			c = c.Indexed()
		case "snapshot":
			m, c = p.copied, harness.Client{}.FromSnapshots()
		}
		all = append(all, contenderOf(b, m, name, c))
	}
	return all
}
