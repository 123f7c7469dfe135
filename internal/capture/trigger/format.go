package trigger

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/migrate"
)

// LogVersion is the format of the objects that capture keeps in a member.
// Every format has a state table with the columns version and installation.
const LogVersion = "2"

// Migrations lead one kind of member's objects from format 1 to LogVersion.
// They run inside Exclusive. Where DDL is not transactional, a step must keep
// the older format usable until it ends, and be able to start again.
type Migrations = migrate.Steps[member.Querier]

// KeepObjects is a migration that changes only the version, so that an earlier release does not put
// its own triggers back.
func KeepObjects(context.Context, member.Querier) error { return nil }

var errOlderFormat = errors.New("it has an older format, and awaits migration")

// CheckLogVersion refuses the objects of another format.
func CheckLogVersion(version string) error {
	if version == LogVersion {
		return nil
	}
	latest, _ := strconv.Atoi(LogVersion)
	return checkVersion(version, latest)
}

func checkVersion(stored string, latest int) error {
	version, err := migrate.Parse(stored, latest)
	if err == nil && version < latest {
		err = errOlderFormat
	}
	if err != nil {
		return fmt.Errorf("its change log: %w", err)
	}
	return nil
}

// exclusive runs a step under the capture lock. If the step finds an older format, exclusive
// migrates it and runs the step again.
func (m *Manager) exclusive(ctx context.Context, c *Contention, step func(member.Querier) error) error {
	return m.Installer.Exclusive(ctx, c, func(q member.Querier) error {
		err := step(q)
		if !errors.Is(err, errOlderFormat) {
			return err
		}
		if err := m.migrate(ctx, q); err != nil {
			return fmt.Errorf("its change log: %w", err)
		}
		return step(q)
	})
}

func (m *Manager) migrate(ctx context.Context, q member.Querier) error {
	version, err := m.version(ctx, q)
	if err != nil {
		return err
	}
	return m.Migrations.Run(ctx, q, version, func(version int) error {
		return m.Ledger.exec(ctx, q, "UPDATE {state} SET version = ?", version)
	})
}

func (m *Manager) version(ctx context.Context, q member.Querier) (int, error) {
	state, err := m.Ledger.rows(ctx, q, "SELECT version FROM {state}")
	if err != nil {
		return 0, err
	}
	if len(state) == 0 {
		return 0, errors.New("it has no state")
	}
	return migrate.Parse(state[0][0], m.Migrations.Latest())
}

// Missing returns the result of a Poll that did not find some of capture's objects. They are lost,
// unless a newer format has others in their place.
func (m *Manager) Missing(ctx context.Context, r LogReader) (capture.Polled, error) {
	if _, err := m.version(ctx, m.Member.DB); errors.Is(err, migrate.ErrNewer) {
		return capture.Polled{}, m.Member.Wrap(fmt.Errorf("its change log: %w", err))
	}
	return capture.Polled{Taken: time.Now(), Deltas: r.Lost()}, nil
}
