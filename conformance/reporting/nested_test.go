package reporting

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// newBookings has a table with a column of each nested type, and a table of MySQL beside it.
func newBookings(t *testing.T, options string) (m harness.Mediator, own harness.Member) {
	own, other := harness.NewMember(t, "own", harness.Postgres), harness.NewMember(t, "other", harness.MySQL)
	own.Exec(t, `CREATE TABLE booking (id integer PRIMARY KEY, tags text[], seats integer[], during daterange, open tstzrange, addr inet, block cidr,
		starts timestamp, ends timestamp)`)
	own.Exec(t, `INSERT INTO booking VALUES
		(1, '{red}', '{1,2}', '[2024-01-01,2024-02-01)', '[2024-01-01 00:00+00,)', '10.0.0.1/8', NULL, '2024-01-01', '2024-01-02'),
		(2, '{blue}', '{3}', '[2024-03-01,)', NULL, '11.0.0.1', NULL, NULL, NULL)`)
	other.Exec(t, `CREATE TABLE guest (id integer PRIMARY KEY, day date)`)
	other.Exec(t, `INSERT INTO guest VALUES (1, '2024-01-05'), (2, '2024-04-01'), (3, NULL)`)
	return harness.Open(t, "mediator.dialect=postgres; "+options, own, other), own
}

const bookedGuests = "booking b JOIN guest g ON g.id = b.id"

func TestNestedConditionsReachMembers(t *testing.T) {
	t.Parallel()
	m, _ := newBookings(t, "")
	for condition, sent := range map[string]string{
		`b.tags @> '{red}'`:                      `"tags" @> `,
		`b.tags <@ ARRAY['red']`:                 `"tags" <@ `,
		`b.seats && ARRAY[1]`:                    `"seats" && `,
		`b.seats <> '{}'`:                        `"seats" <> `,
		`'red' = ANY (b.tags)`:                   ` = any(t1."tags")`,
		`cardinality(b.tags) = 1`:                `cardinality(t1."tags") = `,
		`array_length(b.seats, 1) = 2`:           `array_length(t1."seats", `,
		`b.tags[1] = 'red'`:                      `"tags")[`,
		`b.during @> date '2024-01-05'`:          `"during" @> `,
		`b.open && tstzrange(now(), NULL)`:       `"open" && `,
		`b.during = '[2024-01-01,2024-01-31]'`:   `"during" = `,
		`lower(b.during) < '2024-02-01'`:         `lower(t1."during") < `,
		`tsrange(b.starts, b.ends) && '(,)'`:     `tsrange(t1."starts"`,
		`b.addr <<= '10/8'`:                      `"addr" <<= `,
		`b.addr IN ('10.0.0.1/8', '::1')`:        `"addr" = `,
		`g.day <@ daterange(NULL, '2024-02-01')`: "`day` < ",
	} {
		query := "SELECT b.id FROM " + bookedGuests + " WHERE " + condition
		if plan := strings.Join(m.Query(t, "EXPLAIN "+query).Rows, "\n"); !strings.Contains(plan, sent) || strings.Contains(plan, "_key(") {
			t.Errorf("%s is not left to its member as %s:\n%s", condition, sent, plan)
		}
		if rows := m.Live().Query(t, query).Rows; len(rows) == 0 || rows[0] != "1" {
			t.Errorf("%s gave %q", condition, rows)
		}
	}
}

// A fetch for an index that is behind must test the rows as they were, not as they are.
func TestNestedConditionsAreScrubbed(t *testing.T) {
	t.Parallel()
	m, own := newBookings(t, "")
	m.Exec(t, "CREATE JOIN INDEX booked ON "+bookedGuests)
	m.FailPolls(t, "own")
	own.Exec(t, `UPDATE booking b SET tags = o.tags, during = o.during, addr = o.addr FROM booking o WHERE o.id = 3 - b.id`)
	for _, condition := range []string{`b.tags @> '{red}'`, `'red' = ANY (b.tags)`, `b.during @> date '2024-01-05'`, `b.addr <<= '10/8'`} {
		query := "SELECT b.id, b.tags FROM " + bookedGuests + " WHERE " + condition
		m.Indexed().Within("1h").Expect(t, query, "1|{red}")
		m.Live().Expect(t, query, "2|{red}")
	}
}

func TestRangesInTheStatementsZone(t *testing.T) {
	t.Parallel()
	m, _ := newBookings(t, "mediator.timezone=Asia/Tokyo")
	m.TakeSnapshot(t, "own")
	m.TakeSnapshot(t, "other")
	for _, c := range []harness.Client{m.Live(), m.FromSnapshots()} {
		c.Expect(t, "SELECT b.open, b.open::text, b.open * '(,2024-01-02)' FROM "+bookedGuests+" WHERE b.open && '(,2024-01-01 09:00]'",
			`["2024-01-01 09:00:00+09",)|["2024-01-01 09:00:00+09",)|["2024-01-01 09:00:00+09","2024-01-02 00:00:00+09")`)
	}
}

func TestWritingRangesAndAddresses(t *testing.T) {
	t.Parallel()
	m, own := newBookings(t, "")
	m.Exec(t, `UPDATE booking b SET during = daterange(g.day, g.day + 1, '[]'), block = b.addr, addr = set_masklen(b.addr, 16)
		FROM guest g WHERE g.id = b.id AND b.during @> g.day`)
	m.Exec(t, `INSERT INTO booking (id, during, addr) SELECT id, '(2024-01-01,2024-01-05]', ('10.0.0.' || id)::inet FROM guest WHERE id = 3`)
	own.Direct().Expect(t, "SELECT during, block, addr FROM booking ORDER BY id",
		"[2024-01-05,2024-01-07)|10.0.0.0/8|10.0.0.1/16", "[2024-04-01,2024-04-03)|11.0.0.1/32|11.0.0.1/16", "[2024-01-02,2024-01-06)|NULL|10.0.0.3")
}

func TestRangeOfTodayEntersNoIndex(t *testing.T) {
	t.Parallel()
	m, _ := newBookings(t, "")
	m.Refuses(t, "CREATE JOIN INDEX booked ON "+bookedGuests+" AND b.during && '[today,)'", "time|clock")
}
