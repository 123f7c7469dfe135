package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// Inspector is an operator's view of a configuration. Unlike a sql.DB it builds no
// index, takes no snapshot and installs nothing. It is for one goroutine at a time.
type Inspector struct {
	engine  *Engine
	session *Session
}

type (
	// Process is one that shares the store, with the state of its join indexes.
	Process = registry.Process
	// IndexReport is the state of one index in one process.
	IndexReport = registry.IndexReport
)

// Inspect takes over an engine that has had no Session, and opens its store, if there is one.
func (e *Engine) Inspect(ctx context.Context) (*Inspector, error) {
	e.capture.Idle = true
	s, err := e.Connect(ctx)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return &Inspector{engine: e, session: s}, nil
}

// Close closes the store and the members.
func (in *Inspector) Close() error { return errors.Join(in.session.Close(), in.engine.Close()) }

// Members returns the named members, or all.
func (in *Inspector) Members(names ...string) ([]*member.Member, error) {
	if len(names) == 0 {
		return in.engine.catalog.All, nil
	}
	members := make([]*member.Member, len(names))
	for i, name := range names {
		var err error
		if members[i], err = in.engine.catalog.Named(name); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// Capture returns what an operator may ask of m's capture.
func (in *Inspector) Capture(m *member.Member) capture.Admin { return in.engine.capture.Of(m) }

// Indexes lists the processes that share the store, with their indexes. A last Process,
// which has no name, holds the indexes that none of them runs.
func (in *Inspector) Indexes(ctx context.Context) ([]Process, error) {
	return in.engine.registry.Processes(ctx)
}

// Snapshots lists the snapshots, in order of ID.
func (in *Inspector) Snapshots(ctx context.Context) ([]snapdef.Info, error) {
	return in.engine.registry.Snapshots.List(ctx)
}

// Cut returns the cut that a query would have now, and the keys that lead to it.
// A snapshot that it would have to make has no ID.
func (in *Inspector) Cut(ctx context.Context, query string) (config.Report, config.Options, error) {
	var report config.Report
	x := newExecution(in.session, func(r *config.Report) { report = *r })
	c := &x.call
	defer c.Finish(nil)
	if err := x.load(query); err != nil {
		return report, c.Options, err
	}
	if !x.runner.SuitsSnapshots(c) {
		return report, c.Options, errors.New("only a query of members' tables has a cut")
	}
	// An operator needs the answer most when no cut is valid.
	c.Options.Mode = "weak"
	err := x.runner.PreviewCut(ctx, c)
	return report, x.runner.Options(c), err
}

// Captured returns the tables that the store's indexes and histories need
// captured. If some cannot be found, it returns the rest with the error.
func (in *Inspector) Captured(ctx context.Context) (tables []*schema.Table, _ error) {
	e := in.engine
	var errs []error
	for _, d := range e.registry.List(store.Index) {
		found, err := in.tablesOf(ctx, d)
		tables = append(tables, found...)
		errs = append(errs, err)
	}
	list, err := e.registry.Snapshots.List(ctx)
	described := map[string]bool{}
	for _, s := range list {
		m, _ := in.engine.catalog.Named(s.Member)
		for _, name := range s.Tables {
			if key := fmt.Sprint(s.Member, name); m != nil && s.History && !described[key] {
				described[key] = true
				t, err := m.Describe(ctx, m.DB, name.Schema, name.Name)
				errs = append(errs, err)
				if err == nil {
					tables = append(tables, t)
				}
			}
		}
	}
	return distinctTables(tables), errors.Join(append(errs, err)...)
}

func (in *Inspector) tablesOf(ctx context.Context, d *registry.Definition) (tables []*schema.Table, _ error) {
	def, err := in.engine.bindIndex(d)(ctx)
	if err != nil {
		return nil, fmt.Errorf("join index %s: %w", d.Name, err)
	}
	for _, r := range def.Relations {
		tables = append(tables, r.Table)
	}
	return tables, nil
}

// Tables returns the tables that the texts name. Each is a CREATE JOIN INDEX or a table's name.
func (in *Inspector) Tables(ctx context.Context, texts []string) (tables []*schema.Table, _ error) {
	dialect := in.engine.dialect
	for _, text := range texts {
		o, err := outline.Scan(text, dialect)
		if err == nil && o.Kind == outline.KindMediator {
			tree, err := parse.Statement(o)
			if err != nil {
				return nil, err
			}
			d, err := registry.NewDefinition(o, tree)
			if err != nil {
				return nil, err
			}
			found, err := in.tablesOf(ctx, d)
			if err != nil {
				return nil, err
			}
			tables = append(tables, found...)
			continue
		}
		if o, err = outline.Scan("TABLE "+text, dialect); err != nil || len(o.Tables) != 1 {
			return nil, fmt.Errorf("%q is neither a table's name nor a CREATE JOIN INDEX", text)
		}
		found, err := in.session.runner.Resolver.Request(ctx, dialect, time.Now()).Resolve(o.Tables[0].Name)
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
