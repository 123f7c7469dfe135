package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// Inspector is an operator's view of a configuration. Unlike a sql.DB it builds no
// index, takes no snapshot and installs nothing. It is for one goroutine at a time.
type Inspector struct{ session *Session }

// Inspect takes over an engine that has had no Session, and opens its store, if there is one.
func (e *Engine) Inspect(ctx context.Context) (*Inspector, error) {
	e.settings.Idle = true
	s, err := e.Connect(ctx)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return &Inspector{s}, nil
}

// Close closes the store and the members.
func (in *Inspector) Close() error { return errors.Join(in.session.Close(), in.session.engine.Close()) }

// Members returns the named members, or all.
func (in *Inspector) Members(names ...string) ([]*member.Member, error) {
	if len(names) == 0 {
		return in.session.engine.catalog.All, nil
	}
	members := make([]*member.Member, len(names))
	for i, name := range names {
		var err error
		if members[i], err = in.session.member(name); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// Capture returns what an operator may ask of m's capture.
func (in *Inspector) Capture(m *member.Member) capture.Admin { return in.session.engine.settings.Of(m) }

// Indexes says how each process that shares the store has each index. One that
// none has comes last, as its checkpoint stands, in a Process without a name.
func (in *Inspector) Indexes(ctx context.Context) ([]Process, error) {
	e := in.session.engine
	if e.store == nil {
		return nil, nil
	}
	processes, _, err := readProcesses(ctx, e.store)
	if err != nil {
		return nil, err
	}
	var stopped Process
	for _, d := range e.definitions.list(store.Index) {
		if slices.ContainsFunc(processes, func(p Process) bool {
			return slices.ContainsFunc(p.Indexes, func(ix IndexReport) bool { return ix.Name == d.Name })
		}) {
			continue
		}
		s, found, err := e.indexes.Checkpointed(ctx, d.Name)
		if err != nil {
			return nil, err
		}
		report := IndexReport{Name: d.Name, State: "stopped"}
		if s.State = "checkpointed"; found {
			report = reportOf(s)
		}
		stopped.Indexes = append(stopped.Indexes, report)
	}
	return append(processes, stopped), nil
}

// Snapshots lists them, in order of ID.
func (in *Inspector) Snapshots(ctx context.Context) ([]snapdef.Info, error) {
	return in.session.engine.snapshots.List(ctx)
}

// Cut returns the cut that a query would have now, and the keys that lead to it.
// A snapshot that it would have to make has no ID.
func (in *Inspector) Cut(ctx context.Context, query string) (config.Report, config.Options, error) {
	var report config.Report
	x := &execution{session: in.session, began: time.Now(), tracker: newTracker(func(r *config.Report) { report = *r })}
	defer x.closeAccount(&outcome{})
	var err error
	if x.statement, err = x.session.engine.statements.get(query, x.session.engine.dialect); err != nil {
		return report, x.options, err
	}
	if x.options = x.statement.options; !x.readsCopies() {
		return report, x.options, errors.New("only a query of members' tables has a cut")
	}
	// The picture is of most use where no cut is valid.
	x.options.Mode = "weak"
	q, err := x.newQuery(true)
	if err != nil {
		return report, x.options, err
	}
	q.useZone(ctx)
	cut, err := q.cut(ctx, true)
	if err == nil {
		cut.Release()
	}
	return report, x.settings(), err
}

// Captured returns the tables that the store's indexes and histories need
// captured. If some cannot be found, it returns the rest with the error.
func (in *Inspector) Captured(ctx context.Context) (tables []*schema.Table, _ error) {
	e := in.session.engine
	var errs []error
	for _, d := range e.definitions.list(store.Index) {
		found, err := in.tablesOf(ctx, d)
		tables, errs = append(tables, found...), append(errs, err)
	}
	list, err := e.snapshots.List(ctx)
	described := map[string]bool{}
	for _, s := range list {
		m, _ := in.session.member(s.Member)
		for _, name := range s.Tables {
			if key := fmt.Sprint(s.Member, name); m != nil && s.History && !described[key] {
				described[key] = true
				t, err := m.Describe(ctx, m.DB, name.Schema, name.Name)
				if errs = append(errs, err); err == nil {
					tables = append(tables, t)
				}
			}
		}
	}
	return distinctTables(tables), errors.Join(append(errs, err)...)
}

func (in *Inspector) tablesOf(ctx context.Context, d *definition) (tables []*schema.Table, _ error) {
	def, err := in.session.engine.definer(d)(ctx)
	if err != nil {
		return nil, fmt.Errorf("join index %s: %w", d.Name, err)
	}
	for _, r := range def.Relations {
		tables = append(tables, r.Table)
	}
	return tables, nil
}

// Tables returns those that each text names: a CREATE JOIN INDEX, or one table.
func (in *Inspector) Tables(ctx context.Context, texts []string) (tables []*schema.Table, _ error) {
	dialect := in.session.engine.dialect
	for _, text := range texts {
		o, err := outline.Scan(text, dialect)
		if err == nil && o.Kind == outline.KindMediator {
			tree, err := parse.Statement(o)
			if err != nil {
				return nil, err
			}
			d, err := newDefinition(o, tree)
			if err != nil {
				return nil, err
			}
			found, err := in.tablesOf(ctx, d)
			if tables = append(tables, found...); err != nil {
				return nil, err
			}
			continue
		}
		if o, err = outline.Scan("TABLE "+text, dialect); err != nil || len(o.Tables) != 1 {
			return nil, fmt.Errorf("%q is neither a table's name nor a CREATE JOIN INDEX", text)
		}
		found, err := in.session.request(ctx, dialect, time.Now()).Resolve(o.Tables[0].Name)
		if err == nil && found.Member == nil {
			err = fmt.Errorf("%s is no table of a member", text)
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, found.Table)
	}
	return distinctTables(tables), nil
}

func distinctTables(tables []*schema.Table) (distinct []*schema.Table) {
	for _, t := range tables {
		if !slices.ContainsFunc(distinct, func(o *schema.Table) bool { return o.Member == t.Member && o.Schema == t.Schema && o.Name == t.Name }) {
			distinct = append(distinct, t)
		}
	}
	return distinct
}
