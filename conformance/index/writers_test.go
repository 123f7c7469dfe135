package index

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

// Each of three members holds two ledgers of four accounts, and each ledger has
// a writer of its own. In every committed state, a ledger's accounts carry one
// version, their balances add up to zero, and two sit on each of its two desks.
// The members are joined by desk.
const (
	ledgersPerMember = 2
	accountsPerDesk  = 2
	accountsInLedger = 2 * accountsPerDesk
	tuplesPerLedger  = 2 * accountsPerDesk * accountsPerDesk * accountsPerDesk

	bankJoin  = "east.account x JOIN west.account y ON y.desk = x.desk JOIN north.account z ON z.desk = y.desk"
	bankQuery = `SELECT x.ledger, x.id, x.version, x.balance, y.id, y.version, y.balance, z.id, z.version, z.balance
		FROM ` + bankJoin
)

type account struct{ id, desk, balance int }

// ledger is a writer's own record of what it has committed.
type ledger struct {
	member   harness.Member
	number   int
	random   *rand.Rand
	accounts [accountsInLedger]account
	lastID   int
	version  atomic.Int64
}

func newLedger(t *testing.T, m harness.Member, number int, seed uint64) *ledger {
	l := &ledger{member: m, number: number, random: rand.New(rand.NewPCG(seed, uint64(number))), lastID: number * 1e8}
	for i := range l.accounts {
		l.accounts[i] = account{id: l.newID(), desk: 2*number + i/accountsPerDesk}
		m.Exec(t, l.insert(l.accounts[i], 0))
	}
	return l
}

func (l *ledger) newID() int { l.lastID++; return l.lastID }

func (l *ledger) insert(a account, version int64) string {
	return fmt.Sprintf("INSERT INTO account VALUES (%d, %d, %d, %d, %d)", a.id, l.number, a.desk, version, a.balance)
}

// write moves money and swaps desks between two accounts, and gives one a new
// primary key, by an update or by a delete and an insert. It commits at once,
// commits late, or rolls back.
func (l *ledger) write() error {
	next, version := l.accounts, l.version.Load()+1
	pick := l.random.Perm(accountsInLedger)
	from, to, amount := &next[pick[0]], &next[pick[1]], 1+l.random.IntN(100)
	from.balance, to.balance = from.balance-amount, to.balance+amount
	from.desk, to.desk = to.desk, from.desk
	next[l.random.IntN(accountsInLedger)].id = l.newID()
	rollBack := l.random.IntN(5) == 0
	if rollBack {
		from.balance += 1e6
	}

	var statements []string
	for i, a := range next {
		oldID := l.accounts[i].id
		if a.id != oldID && l.random.IntN(2) == 0 {
			statements = append(statements, fmt.Sprint("DELETE FROM account WHERE id = ", oldID), l.insert(a, version))
			continue
		}
		statements = append(statements, fmt.Sprintf(
			"UPDATE account SET id = %d, desk = %d, version = %d, balance = %d WHERE id = %d",
			a.id, a.desk, version, a.balance, oldID))
	}
	tx, err := l.member.Begin(statements...)
	if err != nil {
		return err
	}
	if l.random.IntN(6) == 0 {
		time.Sleep(30 * time.Millisecond)
	}
	if rollBack {
		return tx.Rollback()
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	l.accounts = next
	l.version.Store(version)
	return nil
}

// versions holds a version for each ledger of each member.
type versions [3][ledgersPerMember]int64

type bank struct {
	harness.Mediator
	ledgers [3][ledgersPerMember]*ledger
}

func newBank(t *testing.T, kinds []*harness.Kind, s harness.IndexShape) *bank {
	var b bank
	var members []harness.Member
	for i, name := range []string{"east", "west", "north"} {
		m := harness.NewMember(t, name, kinds[i], `CREATE TABLE account
			(id integer PRIMARY KEY, ledger integer, desk integer, version integer, balance integer)`)
		members = append(members, m)
		for number := range ledgersPerMember {
			b.ledgers[i][number] = newLedger(t, m, number, uint64(i))
		}
	}
	b.Mediator = harness.Open(t, "mediator.poll=20ms", members...)
	b.Exec(t, "CREATE JOIN INDEX desks ON "+bankJoin+s.Include)
	return &b
}

func (b *bank) committed() (v versions) {
	for i := range b.ledgers {
		for number, l := range b.ledgers[i] {
			v[i][number] = l.version.Load()
		}
	}
	return v
}

// auditor returns a reader of the ledgers up to last. Its answers must be no
// older than its earlier ones and, unless it accepts stale ones, than any
// commit made before it asked.
func (b *bank) auditor(c harness.Client, last int) func(context.Context) (string, error) {
	query := bankQuery
	if last < ledgersPerMember-1 {
		query += fmt.Sprint(" WHERE x.ledger <= ", last)
	}
	var floor versions
	return func(ctx context.Context) (string, error) {
		if c.Freshness == "" {
			for i, committed := range b.committed() {
				for number, version := range committed {
					floor[i][number] = max(floor[i][number], version)
				}
			}
		}
		a, err := c.Try(ctx, query)
		if err != nil {
			return "", err
		}
		if violation := audit(a.Rows, last+1, &floor); violation != "" {
			return fmt.Sprintf("plan %s, freshness %q: %s", c.Plan, c.Freshness, violation), nil
		}
		return "", nil
	}
}

// audit checks one answer, and raises floor to the versions in it.
func audit(rows []string, ledgers int, floor *versions) string {
	type seenAccount struct{ id, version, balance int64 }
	var seen [3][ledgersPerMember]map[seenAccount]bool
	distinct := map[string]bool{}
	for _, r := range rows {
		distinct[r] = true
		var cells []int64
		for cell := range strings.SplitSeq(r, "|") {
			n, err := strconv.ParseInt(cell, 10, 64)
			if err != nil {
				return "the row " + r + " is not all numbers"
			}
			cells = append(cells, n)
		}
		for i := range seen {
			if seen[i][cells[0]] == nil {
				seen[i][cells[0]] = map[seenAccount]bool{}
			}
			seen[i][cells[0]][seenAccount{cells[1+3*i], cells[2+3*i], cells[3+3*i]}] = true
		}
	}
	if want := ledgers * tuplesPerLedger; len(rows) != want || len(distinct) != want {
		return fmt.Sprintf("%d rows, %d of them distinct, want %d", len(rows), len(distinct), want)
	}
	for i := range seen {
		for number, accounts := range seen[i][:ledgers] {
			var sum, version int64
			mixed := map[int64]bool{}
			for a := range accounts {
				sum, version, mixed[a.version] = sum+a.balance, a.version, true
			}
			if len(accounts) != accountsInLedger || sum != 0 || len(mixed) != 1 {
				return fmt.Sprintf("member %d, ledger %d was never in the state %v", i, number, accounts)
			}
			if version < floor[i][number] {
				return fmt.Sprintf("member %d, ledger %d went back from version %d to %d", i, number, floor[i][number], version)
			}
			floor[i][number] = version
		}
	}
	return ""
}

func concurrentWriters(t *testing.T, kinds []*harness.Kind, s harness.IndexShape, noScrub bool) []string {
	b := newBank(t, kinds, s)
	hooks := testhook.Hooks{NoScrub: noScrub}
	if noScrub {
		// Commits land between taking keys and fetching rows however fast the
		// machine is.
		hooks.BeforeFetch = func(testhook.Fetch) { time.Sleep(2 * harness.WriterPause) }
	}
	defer b.SetHooks(hooks)()
	builds := b.Counter(t, "desks", "builds")

	var writers []func() error
	for i := range b.ledgers {
		for _, l := range b.ledgers[i] {
			writers = append(writers, l.write)
		}
	}
	const all = ledgersPerMember - 1
	violations := harness.UnderLoad(t, writers, []harness.Reader{
		{Answers: 600, Read: b.auditor(b.Indexed().Within("1h"), all)},
		{Answers: 500, Read: b.auditor(b.Indexed().Within("200ms"), 0)},
		{Answers: 200, Read: b.auditor(b.Indexed(), all)},
		{Answers: 200, Read: b.auditor(b.Live(), all)},
	})

	if diff := harness.DiffRows(b.Indexed().Query(t, bankQuery).Rows, b.Live().Query(t, bankQuery).Rows, false); diff != "" {
		violations = append(violations, "the index ends unlike a fresh join: "+diff)
	}
	if !noScrub && b.Counter(t, "desks", "builds") != builds {
		t.Error("the index rebuilt itself, so its maintenance went wrong")
	}
	return violations
}

func TestAnswersKeepInvariantsUnderConcurrentWriters(t *testing.T) {
	t.Parallel()
	t.Run(harness.KeysOnly.Name, func(t *testing.T) {
		harness.ExpectScrubbingToMatter(t, func(t *testing.T, noScrub bool) []string {
			return concurrentWriters(t, harness.Rotations[0], harness.KeysOnly, noScrub)
		})
	})
	t.Run(harness.AllColumns.Name, func(t *testing.T) {
		harness.ExpectNoViolations(t, concurrentWriters(t, harness.Rotations[1], harness.AllColumns, false))
	})
}
