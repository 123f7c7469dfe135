package query

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// wholesale holds the rows of the tables of testdata/decisions, as VALUES lists them.
type wholesale map[string][]string

func (w wholesale) add(table string, values ...any) {
	cells := make([]string, len(values))
	for i, v := range values {
		switch v := v.(type) {
		case nil:
			cells[i] = "NULL"
		case string:
			cells[i] = "'" + v + "'"
		case time.Time:
			cells[i] = v.Format("'2006-01-02'")
		default:
			cells[i] = fmt.Sprint(v)
		}
	}
	w[table] = append(w[table], "("+strings.Join(cells, ", ")+")")
}

func newWholesale() wholesale {
	const zones, countries, vendors, items, offersPerItem, buyers, purchases = 3, 9, 28, 120, 4, 120, 400
	w, random := wholesale{}, rand.New(rand.NewPCG(4, 22))
	upTo := func(n int) int { return 1 + random.IntN(n) }
	money := func(most int) float64 { return float64(upTo(100*most)) / 100 }
	oneOf := func(words string) string { all := strings.Fields(words); return all[random.IntN(len(all))] }
	remark := func() any { return []any{nil, "fine", "late, no word", "late, and a complaint"}[random.IntN(4)] }
	vendorOf := func(item, offer int) int { return 1 + (item+offer*vendors/offersPerItem)%vendors }

	for id := 1; id <= zones; id++ {
		w.add("zone", id, fmt.Sprint("zone ", id))
	}
	for id := 1; id <= countries; id++ {
		w.add("country", id, 1+id%zones, fmt.Sprint("country ", id))
	}
	for id := 1; id <= vendors; id++ {
		w.add("vendor", id, 1+id%countries, fmt.Sprint("vendor ", id), money(9000), remark())
	}
	for id := 1; id <= items; id++ {
		w.add("item", id, oneOf("red blue pale")+" "+oneOf("green gray rose"), fmt.Sprint("brand ", upTo(4)),
			oneOf("plain gilt matt")+" "+oneOf("brass tin steel"), upTo(50), oneOf("box bag drum"))
		for offer := range offersPerItem {
			w.add("offer", id, vendorOf(id, offer), upTo(500), money(90))
		}
	}
	for id := 1; id <= buyers; id++ {
		country := upTo(countries)
		w.add("buyer", id, country, fmt.Sprint("buyer ", id), fmt.Sprint(10+country, "-", upTo(9999)), money(9000), oneOf("building cars food"))
	}
	for id := 1; id <= purchases; id++ {
		placed := time.Date(2022, 1, upTo(700), 0, 0, 0, 0, time.UTC)
		// A third of the buyers buy nothing.
		w.add("purchase", id, upTo(buyers*2/3), placed, oneOf("open closed"), upTo(5), money(9000), remark())
		for place := range upTo(7) {
			item, sent := upTo(items), placed.AddDate(0, 0, upTo(90))
			w.add("line", id, place, item, vendorOf(item, random.IntN(offersPerItem)), upTo(50), money(5000),
				float64(random.IntN(11))/100, float64(random.IntN(9))/100, oneOf("kept returned pending"), oneOf("air post ship rail"),
				sent, placed.AddDate(0, 0, 30+upTo(60)), sent.AddDate(0, 0, upTo(30)))
		}
	}
	return w
}

// load creates and fills each table in the member that home gives for its number.
func (w wholesale) load(t *testing.T, home func(table int) harness.Member) {
	for i, table := range harness.ReadStatements(t, "decisions/tables.sql") {
		m := home(i)
		m.Exec(t, table.Text, "INSERT INTO "+table.Name+" VALUES "+strings.Join(w[table.Name], ", "), m.Kind.Analyze+table.Name)
	}
}

// tableMention matches each place where a query reads a table or the one CTE.
var tableMention = regexp.MustCompile(`\b(zone|country|vendor|item|offer|buyer|purchase|line|takings)\b\s+[^\s\d(]`)

func statementsOf(a harness.Answer) (n int) {
	for _, traffic := range a.Report.Members {
		n += traffic.Statements
	}
	return n
}

func expectNoCrossProduct(t testing.TB, c harness.Client, query string) {
	t.Helper()
	lines, err := harness.ReadAnswer(c.On.QueryContext(c.Context(t.Context()), "EXPLAIN "+query))
	harness.Check(t, err)
	if plan := strings.Join(lines.Rows, "\n"); strings.Contains(plan, "every pair") {
		t.Errorf("%s\nhas a cross product:\n%s", query, plan)
	}
}

// expectDecisionsAsOracle compares the answers, and allows each query one statement for
// each table that it names.
func expectDecisionsAsOracle(t *testing.T, oracleKind *harness.Kind, options string, placements map[string][]*harness.Kind) {
	rows, queries := newWholesale(), harness.ReadStatements(t, "decisions/queries.sql")
	oracle := harness.NewMember(t, "oracle", oracleKind)
	oracle.CompareByCodePoint(t)
	rows.load(t, func(int) harness.Member { return oracle })
	answers := oracle.Oracle(t).Answers(t, queries)
	for i, a := range answers {
		if len(a.Rows) == 0 || a.Rows[0] == "NULL" {
			t.Errorf("%q finds nothing, so it shows nothing", queries[i].Name)
		}
	}
	for name, homes := range placements {
		t.Run(name, func(t *testing.T) {
			members := map[*harness.Kind]harness.Member{}
			for _, k := range harness.AllKinds {
				members[k] = harness.NewMember(t, k.Name, k)
			}
			rows.load(t, func(table int) harness.Member { return members[homes[table]] })
			m := harness.Open(t, options, members[harness.Postgres], members[harness.MySQL], members[harness.SQLite])
			m.Exec(t, "CREATE JOIN INDEX sales ON buyer b JOIN purchase p ON p.buyer_id = b.id JOIN line l ON l.purchase_id = p.id")
			m.Exec(t, "CREATE JOIN INDEX supply ON vendor v JOIN offer o ON o.vendor_id = v.id INCLUDE (*)")
			for _, k := range harness.AllKinds {
				m.TakeSnapshot(t, k.Name)
			}
			for i, q := range queries {
				t.Run(q.Name, func(t *testing.T) {
					mentions := len(tableMention.FindAllString(q.Text, -1))
					if sent := statementsOf(m.Live().ExpectSame(t, answers[i], q.Text)); sent == 0 || sent > mentions {
						t.Errorf("%d statements for a query that names %d tables", sent, mentions)
					}
					expectNoCrossProduct(t, m.Live(), q.Text)
					for _, c := range []harness.Client{m.Within("1h"), m.FromSnapshots()} {
						c.ExpectSame(t, answers[i], q.Text)
						expectNoCrossProduct(t, c, q.Text)
					}
				})
			}
		})
	}
}

// These give the members of zone, country, vendor, item, offer, buyer, purchase and line.
var (
	bySubject = []*harness.Kind{harness.SQLite, harness.SQLite, harness.MySQL, harness.MySQL, harness.MySQL, harness.SQLite, harness.Postgres, harness.Postgres}
	scattered = []*harness.Kind{harness.Postgres, harness.SQLite, harness.MySQL, harness.Postgres, harness.SQLite, harness.MySQL, harness.Postgres, harness.SQLite}
	rotated   = []*harness.Kind{harness.SQLite, harness.MySQL, harness.Postgres, harness.SQLite, harness.Postgres, harness.Postgres, harness.SQLite, harness.MySQL}
)

func TestDecisionSupportInPostgres(t *testing.T) {
	t.Parallel()
	expectDecisionsAsOracle(t, harness.Postgres, "", map[string][]*harness.Kind{"by subject": bySubject, "scattered": scattered, "rotated": rotated})
}

func TestDecisionSupportInMySQL(t *testing.T) {
	t.Parallel()
	expectDecisionsAsOracle(t, harness.MySQL, "mediator.dialect=mysql", map[string][]*harness.Kind{"scattered": scattered, "rotated": rotated})
}
