package trigger_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/internal/member"
)

// cascadeShapes gives the keys of tables a, b and c, which all have the columns
// id, x, y and v. An arrow is a foreign key.
var cascadeShapes = map[string][3]string{
	"chain":       {"PRIMARY KEY (id)", "PRIMARY KEY (id), x -> a (id)" + cascading, "PRIMARY KEY (id), x -> b (id)" + nulling},
	"two parents": {"PRIMARY KEY (id)", "PRIMARY KEY (id)", "PRIMARY KEY (id), x -> a (id)" + cascading + ", y -> b (id) ON DELETE SET NULL ON UPDATE SET NULL"},
	"join table":  {"PRIMARY KEY (id)", "PRIMARY KEY (id)", "PRIMARY KEY (x, y), x -> a (id)" + cascading + ", y -> b (id)" + cascading},
	"composite":   {"PRIMARY KEY (id)", "PRIMARY KEY (x, id), x -> a (id)" + cascading, "PRIMARY KEY (id), x,y -> b (x, id)" + cascading},
	"unique keys": {"PRIMARY KEY (id), UNIQUE (x)", "PRIMARY KEY (id), UNIQUE (x), x -> a (x)" + nulling, "PRIMARY KEY (id), x -> b (x)" + cascading},
	"diamond":     {"PRIMARY KEY (id)", "PRIMARY KEY (id), x -> a (id)" + cascading, "PRIMARY KEY (id), x -> a (id)" + nulling + ", y -> b (id)" + cascading},
	"twice":       {"PRIMARY KEY (id)", "PRIMARY KEY (id), x -> a (id)" + nulling + ", y -> a (id)" + nulling, "PRIMARY KEY (id), x -> a (id)" + cascading + ", y -> a (id)" + cascading},
	"trees":       {"PRIMARY KEY (id), x -> a (id)" + nulling, "PRIMARY KEY (id), x -> a (id)" + cascading + ", y -> b (id)" + cascading, "PRIMARY KEY (id), x -> b (id)" + cascading},
	"cycle":       {"PRIMARY KEY (id), x -> b (id)" + nulling, "PRIMARY KEY (id), x -> a (id)" + cascading, "PRIMARY KEY (id), x -> b (id)" + cascading + ", y -> a (id)"},
}

var arrow = regexp.MustCompile(`([\w,]+) ->`)

func TestCascadesUnderWriters(t *testing.T) {
	t.Parallel()
	for shape, keys := range cascadeShapes {
		t.Run(shape, func(t *testing.T) {
			r := newCaptureRig(t, "mysql")
			for i, name := range []string{"a", "b", "c"} {
				r.exec("SET foreign_key_checks = 0; CREATE TABLE " + name + " (id INT, x INT, y INT, v INT, " +
					arrow.ReplaceAllString(keys[i], "FOREIGN KEY ($1) REFERENCES") + "); SET foreign_key_checks = 1")
			}
			r.install("a", "a", "b", "c")
			// How many writes cascade depends on how the writers meet.
			for round, cascades := uint64(0), 0; cascades < 10; round++ {
				if round == 5 {
					t.Fatalf("only %d writes cascaded", cascades)
				}
				followCascades(r, 3+round)
				cascades = len(r.column("SELECT id FROM _mediator_log WHERE op = 'C'"))
			}
		})
	}
}

// followCascades checks the copies while three writers run, and after them.
func followCascades(r *captureRig, seed uint64) {
	var writers errgroup.Group
	for w, level := range []string{"READ COMMITTED", "REPEATABLE READ", "READ COMMITTED"} {
		writers.Go(func() error { return cascadeAtRandom(r, level, rand.New(rand.NewPCG(seed, uint64(w)))) })
	}
	done := make(chan error, 1)
	go func() { done <- writers.Wait() }()
	for len(done) == 0 {
		for i, w := range r.watches {
			rows, err := r.scrubbed(w)
			r.must(errors.Join(err, rows.differs(r.copies[i], "scrubbed")))
		}
		r.follow()
	}
	r.must(<-done)
	r.same("the writers")
}

// cascadeAtRandom writes so few keys that the writers meet all the time.
func cascadeAtRandom(r *captureRig, level string, random *rand.Rand) error {
	conn, err := r.db.DB.Conn(r.Context())
	if err != nil {
		return err
	}
	defer conn.Close()
	writes := []string{
		"INSERT IGNORE INTO @ VALUES (#, #, #, 0), (#, #, #, 0), (#, #, #, 0), (#, #, NULL, 0), (#, NULL, #, 0), (#, NULL, NULL, 0)",
		"UPDATE @ SET v = v + 1", "UPDATE IGNORE @ SET x = #, y = # WHERE id = #", "UPDATE @ SET id = # WHERE id = #", "UPDATE IGNORE @ SET id = id % 6 + 1",
		"DELETE FROM @ WHERE id = #", "DELETE IGNORE FROM @ WHERE id IN (#, #, #) ORDER BY v", "REPLACE INTO @ VALUES (#, #, #, 0)",
		"INSERT INTO @ VALUES (#, #, #, 0) ON DUPLICATE KEY UPDATE id = #",
	}
	for range 60 {
		statements := []string{"SET TRANSACTION ISOLATION LEVEL " + level, "BEGIN"}
		for range 3 {
			write := strings.Replace(writes[max(0, random.IntN(len(writes)+5)-5)], "@", string(rune('a'+random.IntN(3))), 1)
			for strings.Contains(write, "#") {
				write = strings.Replace(write, "#", fmt.Sprint(1+random.IntN(6)), 1)
			}
			statements = append(statements, write)
		}
		for _, statement := range append(statements, []string{"ROLLBACK", "COMMIT"}[min(1, random.IntN(8))]) {
			// Duplicates, deadlocks and violated foreign keys are the workload's own.
			var refused *mysql.MySQLError
			err := member.ExecAll(r.Context(), conn, statement)
			if err != nil && (!errors.As(err, &refused) || !slices.Contains([]uint16{1048, 1062, 1213, 1451, 1452, 1761, 1762}, refused.Number)) {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
	}
	return nil
}
