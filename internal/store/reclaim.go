package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// leastWaste is the least free space that is worth giving back. Less is soon used again.
	leastWaste = 1 << 20
	// quickRewrite is the most data that is rewritten just because that is the fastest way to
	// shrink a store.
	quickRewrite = 16 << 20
	// longestRewrite is the most data that is rewritten where there is no other way. Other writers
	// wait meanwhile, for at most busyTimeout.
	longestRewrite = 128 << 20
	// longestLog is the size from which a write-ahead log is emptied. In steady use the log is half
	// as long.
	longestLog = 8 << 20
	// stepTime is how long one step should keep other writers out.
	stepTime = 250 * time.Millisecond
	// Pause is long enough to let other writers in between two steps, since SQLite has them try ten
	// times a second.
	Pause = 110 * time.Millisecond
	// shrinkable lets a file be shortened step by step. It takes effect in an empty file or with a
	// rewrite, and every release can open the result.
	shrinkable = `PRAGMA auto_vacuum = INCREMENTAL`
)

// usage counts the bytes of a store that hold data, and those that are free.
type usage struct{ live, free int64 }

func (u usage) wasteful() bool { return u.free >= max(leastWaste, u.live/8) }

// Reclaim gives the space of deleted records back to the file system.
func (s *Store) Reclaim(ctx context.Context) error {
	if s.readOnly {
		return s.wrap(errReadOnly)
	}
	s.freed.Store(false)
	if s.Shared() {
		return s.wrap(s.reclaimShared(ctx))
	}
	return s.wrap(s.reclaimFile(ctx))
}

// KeepSmall calls Reclaim soon after records are deleted, until ctx ends. Without deletions it
// still does so at growing intervals, since a reader may have been in the way.
func (s *Store) KeepSmall(ctx context.Context, failed func(error)) {
	if s.readOnly {
		return
	}
	every := 2 * time.Second
	if s.Shared() {
		every = time.Minute
	}
	wait, last := every, time.Now()
	for ticks := time.Tick(every); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		switch {
		case s.freed.Load():
			wait = every
		case time.Since(last) < wait:
			continue
		default:
			wait = min(2*wait, time.Hour)
		}
		if err := s.Reclaim(ctx); err != nil && ctx.Err() == nil {
			failed(err)
		}
		last = time.Now()
	}
}

func (s *Store) reclaimFile(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	u, stepwise, err := fileUsage(ctx, conn)
	switch {
	case err != nil:
		return err
	case !u.wasteful():
		_, log, _ := files(s.file)
		if info, err := os.Stat(log); err != nil || info.Size() < longestLog {
			return nil //nolint:nilerr // There is no log.
		}
	case u.live <= quickRewrite, !stepwise && u.live <= longestRewrite:
		err = s.runExclusively(ctx, conn, shrinkable, `VACUUM`)
	case stepwise:
		err = s.shrink(ctx, conn)
	}
	if err != nil {
		return err
	}
	return emptyLog(ctx, conn)
}

// fileUsage measures the file, and reports whether it can be shortened step by step.
func fileUsage(ctx context.Context, conn *sql.Conn) (u usage, stepwise bool, err error) {
	err = conn.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size, freelist_count * page_size, auto_vacuum = 2
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size, pragma_auto_vacuum`).Scan(&u.live, &u.free, &stepwise)
	return u, stepwise, err
}

// shrink moves the file's last pages into its free ones, as many at a time as fit in stepTime.
func (s *Store) shrink(ctx context.Context, conn *sql.Conn) error {
	const fewest, most = 64, 16384
	for pages := 1024; ; {
		began := time.Now()
		if err := s.runExclusively(ctx, conn, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, pages)); err != nil {
			return err
		}
		if time.Since(began) < stepTime/2 {
			pages = min(2*pages, most)
		} else if time.Since(began) > stepTime {
			pages = max(pages/2, fewest)
		}
		if u, stepwise, err := fileUsage(ctx, conn); err != nil || !stepwise || u.free < leastWaste {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(Pause):
		}
	}
}

// runExclusively runs statements between this process's writes, unless a newer release has migrated
// the store.
func (s *Store) runExclusively(ctx context.Context, conn *sql.Conn, statements ...string) error {
	if err := s.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.writing.Release(1)
	if _, err := s.version(ctx, conn); err != nil {
		return err
	}
	for _, statement := range statements {
		if err := runToEnd(ctx, conn, statement); err != nil {
			return err
		}
	}
	return nil
}

// runToEnd runs a statement and reads all its rows, since a pragma may do its work only as they are
// asked for.
func runToEnd(ctx context.Context, conn *sql.Conn, statement string) error {
	rows, err := conn.QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
	}
	return rows.Err()
}

// emptyLog moves the write-ahead log into the file, which only then gets shorter. Copying the log
// keeps nobody out. Truncating it does, so that step waits only briefly for readers.
func emptyLog(ctx context.Context, conn *sql.Conn) error {
	patience := func(d time.Duration) error {
		return runToEnd(context.WithoutCancel(ctx), conn, fmt.Sprint(`PRAGMA busy_timeout = `, d.Milliseconds()))
	}
	return errors.Join(runToEnd(ctx, conn, `PRAGMA wal_checkpoint(PASSIVE)`),
		patience(stepTime), runToEnd(ctx, conn, `PRAGMA wal_checkpoint(TRUNCATE)`), patience(busyTimeout))
}

// reclaimShared vacuums the table, which frees its space for later records and cuts off an empty
// end. If little data is left, the table is also rewritten. The server skips both if the table is
// locked, or belongs to another account.
func (s *Store) reclaimShared(ctx context.Context) error {
	const rewriteTime = 2 * time.Second
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	u, err := s.sharedUsage(ctx)
	if err != nil || !u.wasteful() {
		return err
	}
	if _, err := s.db.ExecContext(ctx, s.sql(`VACUUM (SKIP_LOCKED) mediator_records`)); err != nil {
		return err
	}
	if u, err = s.sharedUsage(ctx); err != nil || u.live > quickRewrite || u.free < max(leastWaste, u.live) {
		return err
	}
	// A rewrite keeps readers out too, and also copies what an old transaction can still see.
	brief, cancel := context.WithTimeout(ctx, rewriteTime)
	defer cancel()
	if _, err := s.db.ExecContext(brief, s.sql(`VACUUM (FULL, SKIP_LOCKED) mediator_records`)); brief.Err() == nil {
		return err
	}
	return nil
}

// sharedUsage measures the table. It allows for each row's header and its entry in the index.
func (s *Store) sharedUsage(ctx context.Context) (u usage, err error) {
	err = s.db.QueryRowContext(ctx, s.sql(`SELECT coalesce(sum(pg_column_size(value) + 2 * octet_length(name) + 64), 0),
		pg_total_relation_size('`+sharedSchema+`.mediator_records') FROM mediator_records`)).Scan(&u.live, &u.free)
	u.free -= u.live
	return u, err
}
