package sweep

import (
	"database/sql"
	"flag"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testdb"
)

var (
	all       = flag.Bool("sweep.all", false, "try every form with every sample of every type")
	share     = flag.Float64("sweep.share", 0.05, "the share of the forms to try, each with one sample; types that come in hundreds get a fiftieth of it")
	seed      = flag.Uint64("sweep.seed", harness.Seed(), "picks the share")
	onlyTypes = flag.String("sweep.types", "", "a pattern for the declarations to try")
	onlyForms = flag.String("sweep.forms", "", "a pattern for the forms to try")
	update    = flag.Bool("sweep.update", false, "add the core types' new refusals to testdata")
)

// server is a member with its types.
type server struct {
	name, dialect, url string
	// forms names its file of forms.
	forms string
	// db reaches it directly, and is the oracle.
	db *sql.DB
	// key declares a table's key, and insert replaces the word INSERT.
	key, insert string
	types       []*columnType
	// listed counts what the server says that it has, and apart those that cannot be swept, by reason.
	listed int
	apart  map[string]int
}

func TestPostgres(t *testing.T) { t.Parallel(); sweep(t, newPostgres(t)) }

func TestMySQL(t *testing.T) { t.Parallel(); sweep(t, newMySQL(t)) }

func TestSQLite(t *testing.T) { t.Parallel(); sweep(t, newSQLite(t)) }

func sweep(t *testing.T, s *server) {
	away := testdb.SQLite(t)
	for _, db := range []*sql.DB{s.db, away.DB} {
		exec(t, db, `CREATE TABLE one (id integer PRIMARY KEY, one bigint, zero bigint, word text, absent bigint)`, "INSERT INTO one VALUES (1, 1, 0, 'a', NULL)")
	}
	dsn := fmt.Sprintf("db=%[1]s; twin=%[1]s; away=%s; mediator.dialect=%s; mediator.default=db", s.url, away.URL, s.dialect)
	r := &run{t: t, server: s, mediator: open(t, "mediator", dsn), known: readRefusals(t, s), counts: map[verdict]int{}, reported: map[string]bool{}}
	exec(t, r.mediator, "CREATE SNAPSHOT OF away")

	typePattern, formPattern := regexp.MustCompile(*onlyTypes), regexp.MustCompile(*onlyForms)
	types := slices.DeleteFunc(s.types, func(c *columnType) bool { return !typePattern.MatchString(c.declaration) })
	forms := slices.DeleteFunc(readForms(t, s.forms), func(f form) bool { return !formPattern.MatchString(f.String()) })
	for i, group := range groups(types) {
		tab := s.createTable(t, fmt.Sprint("samples", i), group)
		if *all || *share > 0.2 {
			t.Logf("sweeping %s and %d more", group[0].declaration, len(group)-1)
		}
		r.answers = map[string]answer{}
		var stored []trial
		for _, sub := range slices.DeleteFunc(slices.Clone(tab.subjects), r.convertsStray) {
			for _, tr := range sub.trials(forms) {
				stored = append(stored, r.live(tr)...)
			}
		}
		// An index costs as much as hundreds of trials, so minor types take turns at it.
		if *all || slices.ContainsFunc(group, func(c *columnType) bool { return !c.minor }) || (uint64(i)+*seed)%16 == 0 {
			r.sweepStored(tab, stored)
		}
		exec(t, s.db, "DROP TABLE "+tab.name)
		if *update {
			r.known.write(t, s)
		}
	}
	checks := 0
	for _, n := range r.counts {
		checks += n
	}
	t.Logf("%s lists %d, of which apart %v; swept %d declarations with %d forms in %d checks: %v",
		s.name, s.listed, s.apart, len(types), len(forms), checks, r.counts)
}

// groups divides the types among tables. Types with a stray value are kept apart, since
// one such value keeps a whole table from being copied.
func groups(types []*columnType) [][]*columnType {
	var plain, minor, stray []*columnType
	for _, c := range types {
		switch {
		case c.stray:
			stray = append(stray, c)
		case c.minor:
			minor = append(minor, c)
		default:
			plain = append(plain, c)
		}
	}
	// Each table costs its indexes, and each of its columns slows every statement.
	const wide, narrow = 40, 8
	size, minorSize := wide, wide
	if *all || *share > 0.2 {
		size = narrow
	}
	if *all {
		minorSize = narrow
	}
	return slices.Concat(slices.Collect(slices.Chunk(plain, size)), slices.Collect(slices.Chunk(minor, minorSize)), slices.Collect(slices.Chunk(stray, size)))
}

// trials crosses the forms with the samples, or picks a share of the forms with one
// sample each. The pick depends on no other type, so that -sweep.types repeats a failure.
func (sub *subject) trials(forms []form) (trials []trial) {
	random := rand.New(rand.NewPCG(*seed, crc64.Checksum([]byte(sub.declaration), crc64.MakeTable(crc64.ISO))))
	for _, f := range forms {
		first, last := 0, 0
		if perSample.MatchString(f.text) {
			last = len(sub.samples) - 1
		}
		if sub.stray {
			first = min(1, last) // An argument is read as the column's type, which a stray does not have.
		}
		if !*all {
			first += random.IntN(last - first + 1)
			last = first
		}
		for n := first; n <= last; n++ {
			trials = append(trials, trial{form: f, subject: sub, sample: n})
		}
	}
	if *all {
		return trials
	}
	part := *share
	if sub.minor {
		part /= 50
	}
	random.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
	return trials[:min(len(trials), max(1, int(part*float64(len(trials)))))]
}
