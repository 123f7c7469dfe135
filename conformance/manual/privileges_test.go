package manual

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// grant is one privilege of a statement in privileges.md, under its comment.
type grant struct{ group, privilege, object string }

var grantStatement = regexp.MustCompile(`^GRANT (.+?)( ON .+)? TO app;$`)

func documentedGrants(t *testing.T, server string) (grants []grant) {
	var section, group string
	for line := range strings.Lines(readPage(t, "privileges.md")) {
		line = strings.TrimSpace(line)
		if title, ok := strings.CutPrefix(line, "## "); ok {
			section = title
		} else if comment, ok := strings.CutPrefix(line, "-- "); ok {
			group = strings.ToLower(comment)
		} else if parts := grantStatement.FindStringSubmatch(line); parts != nil && section == server {
			for privilege := range strings.SplitSeq(parts[1], ", ") {
				grants = append(grants, grant{group, privilege, parts[2]})
			}
		}
	}
	return grants
}

// guardedShop is a database that gives nobody anything unasked.
type guardedShop struct {
	admin, home harness.Member
	// names puts the test's in place of the page's.
	names   *strings.Replacer
	account string
}

func newGuardedShop(t *testing.T, k *harness.Kind) guardedShop {
	s := guardedShop{
		admin: harness.NewMember(t, "away", k, "CREATE TABLE orders (id serial PRIMARY KEY, pid integer)", "INSERT INTO orders (pid) VALUES (1), (2)"),
		home:  harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE parent (id integer PRIMARY KEY)", "INSERT INTO parent VALUES (1), (2)"),
	}
	owner := s.admin.Name + "_owner"
	s.account, s.names = s.admin.Name+"_app", strings.NewReplacer("shop", s.admin.Name, "orders_owner", owner)
	if k == harness.MySQL {
		t.Cleanup(func() { s.admin.Exec(t, "DROP USER IF EXISTS "+s.account) })
		s.admin.Exec(t, "CREATE USER "+s.account+" IDENTIFIED BY '"+harness.Password+"'")
		return s
	}
	s.admin.Exec(t, "CREATE ROLE "+owner, "CREATE USER "+s.account+" PASSWORD '"+harness.Password+"'")
	t.Cleanup(func() {
		s.admin.Exec(t, "DROP OWNED BY "+s.account+", "+owner+" CASCADE", "DROP ROLE "+s.account+", "+owner)
	})
	s.admin.Exec(t, "ALTER TABLE orders OWNER TO "+owner, "REVOKE ALL ON DATABASE "+s.admin.Name+" FROM PUBLIC", "REVOKE ALL ON SCHEMA public FROM PUBLIC")
	return s
}

func (s guardedShop) grants(t *testing.T) []grant {
	if s.admin.Kind == harness.Postgres {
		return documentedGrants(t, "PostgreSQL")
	}
	server := "MySQL"
	if s.admin.IsMariaDB(t) {
		server = "MariaDB"
	}
	logs := s.admin.LogsBinary(t)
	return slices.DeleteFunc(documentedGrants(t, server), func(g grant) bool { return strings.Contains(g.group, "binary log") && !logs })
}

// with gives the account these privileges and no others, until the test ends.
func (s guardedShop) with(t *testing.T, grants []grant, options string) harness.Mediator {
	for _, g := range grants {
		what := s.names.Replace(g.privilege + g.object)
		s.admin.Exec(t, "GRANT "+what+" TO "+s.account)
		if s.admin.Kind == harness.Postgres {
			t.Cleanup(func() { s.admin.Exec(t, "REVOKE "+what+" FROM "+s.account) })
		}
	}
	if s.admin.Kind == harness.MySQL {
		t.Cleanup(func() { s.admin.Exec(t, "REVOKE ALL PRIVILEGES, GRANT OPTION FROM "+s.account) })
	}
	return harness.Open(t, options, s.home, s.admin.AsUser(t, s.account))
}

const (
	ordersJoin = "home.parent p JOIN away.orders o ON o.pid = p.id"
	ordersIDs  = "SELECT o.id FROM " + ordersJoin
)

// agrees compares a plan's answer with the table.
func (s guardedShop) agrees(t *testing.T, c harness.Client, keys string) error {
	a, err := c.Try(t.Context(), ordersIDs+keys)
	if diff := harness.DiffRows(a.Rows, s.admin.Direct().Query(t, "SELECT id FROM orders").Rows, false); err == nil && diff != "" {
		t.Errorf("plan %s: %s", a.Report.Plan, diff)
	}
	return err
}

func tryAll(ctx context.Context, c harness.Client, statements ...string) error {
	for _, statement := range statements {
		if _, err := c.TryExec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// feature is named as the page's comments name it. use returns its first error.
type feature struct {
	name, options string
	use           func(*testing.T, guardedShop, harness.Mediator) error
}

var features = []feature{
	{"live reads", "", func(t *testing.T, s guardedShop, db harness.Mediator) error { return s.agrees(t, db.Live(), "") }},
	{"snapshots", "", func(t *testing.T, s guardedShop, db harness.Mediator) error {
		if err := tryAll(t.Context(), db.Client, "CREATE SNAPSHOT OF away (orders)", "CREATE SNAPSHOT OF home"); err != nil {
			return err
		}
		return s.agrees(t, db.FromSnapshots(), harness.Using(harness.NoRefresh))
	}},
	{"writes", "", func(t *testing.T, _ guardedShop, db harness.Mediator) error {
		return tryAll(t.Context(), db.Client, "INSERT INTO away.orders (pid) SELECT id FROM home.parent",
			"UPDATE away.orders SET pid = 3 - pid WHERE pid IN (SELECT id FROM home.parent)",
			"DELETE FROM away.orders WHERE id > 2 AND pid IN (SELECT id FROM home.parent)")
	}},
	{"join indexes", "", useIndex},
	{"notify", "away.notify=on; " + harness.RarePolls, func(t *testing.T, s guardedShop, db harness.Mediator) error {
		if _, err := db.TryExec(t.Context(), "CREATE JOIN INDEX trial ON "+ordersJoin); err != nil {
			return err
		}
		s.admin.Exec(t, "INSERT INTO orders (pid) VALUES (1)")
		db.Indexed().Within("1h").Await(t, ordersIDs, s.admin.Direct().Query(t, "SELECT id FROM orders").Rows...)
		return nil
	}},
	{"history", "", func(t *testing.T, s guardedShop, db harness.Mediator) error {
		if err := tryAll(t.Context(), db.Client, "CREATE SNAPSHOT OF away (orders) WITH (history = on)"); err != nil {
			return err
		}
		s.admin.Exec(t, "INSERT INTO orders (pid) VALUES (1)")
		time.Sleep(2 * time.Millisecond)
		if err := s.agrees(t, db.FromSnapshots(), harness.Using("max_age = '1ms'", "refresh = fuzzy")); err != nil {
			return err
		}
		return tryAll(t.Context(), db.Client, "DROP SNAPSHOTS OF away")
	}},
}

func useIndex(t *testing.T, s guardedShop, db harness.Mediator) error {
	if _, err := db.TryExec(t.Context(), "CREATE JOIN INDEX trial ON "+ordersJoin); err != nil {
		return err
	}
	s.admin.Exec(t, "INSERT INTO orders (pid) VALUES (1)")
	if err := s.agrees(t, db.Indexed(), ""); err != nil {
		return err
	}
	if db.Indexed().Query(t, ordersIDs).Report.Members["away"].Statements > 0 {
		return errAsksTheMember
	}
	return tryAll(t.Context(), db.Client, "DROP JOIN INDEX trial")
}

var errAsksTheMember = errors.New("the index asks member away, as it does without PROCESS")

func TestDocumentedPrivilegesAreEnoughAndTheLeast(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		t.Parallel()
		s := newGuardedShop(t, k)
		all, tried := s.grants(t), map[grant]bool{}
		for _, f := range features {
			own := func(g grant) bool { return strings.Contains(g.group, f.name) }
			if k == harness.MySQL && f.name == "notify" {
				continue
			}
			needed := slices.DeleteFunc(slices.Clone(all), func(g grant) bool { return !own(g) && g.group != all[0].group })
			for i, g := range needed {
				if !own(g) || tried[g] {
					continue
				}
				tried[g] = true
				t.Run(f.name+" without "+g.privilege+g.object, func(t *testing.T) {
					err := f.use(t, s, s.with(t, slices.Delete(slices.Clone(needed), i, i+1), f.options))
					harness.ExpectError(t, f.name, err, "member away", `(?-i)\b`+s.names.Replace(g.privilege)+`\b`)
					harness.ExpectNoPassword(t, fmt.Sprint(err))
				})
			}
			t.Run(f.name, func(t *testing.T) { harness.Check(t, f.use(t, s, s.with(t, needed, f.options))) })
			harness.ExpectNothingInstalled(t, s.admin)
		}
		if len(tried) != len(all) || len(all) == 0 {
			t.Errorf("tried %d of the page's %d privileges", len(tried), len(all))
		}
	})
}

func TestDoctorMendsPrivileges(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		s := newGuardedShop(t, k)
		s.admin.Exec(t, s.names.Replace(map[*harness.Kind]string{harness.Postgres: "GRANT CONNECT ON DATABASE shop TO ", harness.MySQL: "GRANT SELECT ON shop.orders TO "}[k])+s.account)
		if k == harness.MySQL && s.admin.LogsBinary(t) {
			s.admin.Exec(t, "GRANT SUPER ON *.* TO "+s.account)
		}
		away := s.admin.AsUser(t, s.account)
		o := harness.NewCommand("", s.home, away)
		output := o.Expect(t, harness.Words("doctor away"), "advice: the account", "GRANT")
		harness.Open(t, "", s.home, away).Refuses(t, "CREATE JOIN INDEX trial ON "+ordersJoin, "member away")
		harness.FollowDoctor(t, s.admin, output)
		o.Expect(t, harness.Words("doctor away"), "all is well")
		harness.Check(t, useIndex(t, s, harness.Open(t, "", s.home, away)))
	})
}
