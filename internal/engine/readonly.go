package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/scrub"
)

// Under mediator.readonly, what is meant to write is refused by its text. The rest
// runs in read-only transactions, so that members refuse what functions and views
// would write. A session's own read-only mode would do that too, but would stay
// behind on a pooler's connection or a borrowed one.

const readOnlyIsOn = "mediator.readonly is on"

func errForbidden(what string) error {
	return member.ReadOnly.New(readOnlyIsOn + ", and does not allow " + what)
}

// blameReadOnly tells the reader of a member's refusal where it comes from.
func (e *Engine) blameReadOnly(err error) error {
	if !e.settings.ReadOnly || member.FaultOf(err) != member.ReadOnly || strings.Contains(err.Error(), readOnlyIsOn) {
		return err
	}
	return fmt.Errorf("%s: %w", readOnlyIsOn, err)
}

// admit refuses text that would write, or would lift the read-only mode.
func (e *Engine) admit(o *outline.Outline, arguments outline.Argument) error {
	if !e.settings.ReadOnly {
		return nil
	}
	if change := o.Change(); change != "" {
		return errForbidden(change)
	}
	for _, s := range o.Settings(arguments) {
		on, _ := outline.Truth(s.Value)
		switch {
		case s.Name == "":
			return errForbidden("a setting whose name is computed")
		case isReadOnlySetting(s.Name) && (!on || s.Reset || s.Computed):
			return errForbidden("turning " + s.Name + " off")
		}
	}
	return nil
}

func isReadOnlySetting(name string) bool {
	return slices.Contains(readOnlyNames[syntax.Postgres], name) || slices.Contains(readOnlyNames[syntax.MySQL], name)
}

// admitVerbatim is admit for text that goes to m as it is.
func (e *Engine) admitVerbatim(m *member.Member, o *outline.Outline) error {
	switch err := e.admit(o, nil); {
	case err != nil || !m.ReadOnly:
		return err
	case o.Control.Any:
		return errForbidden("a script for one member that begins or ends transactions")
	// SQLite ends comments and quotes by rules of its own, and so may find statements where we find none.
	case m.Syntax == syntax.SQLite && strings.Contains(o.Text, ";"):
		return errForbidden("a semicolon inside text for SQLite alone: send one statement a call, with its values as arguments")
	}
	return nil
}

// indexSet is the join indexes of a process, which lists them even if it may not run them.
type indexSet struct {
	*scrub.Manager
	// unrun is set under mediator.readonly, where the Manager has no index.
	unrun *definitions
}

var errUnrun = errForbidden("the capture that a join index needs: queries run live")

// Status describes the indexes, by name.
func (s *indexSet) Status() (list []indexdef.Status) {
	if s.unrun == nil {
		return s.Manager.Status()
	}
	for _, d := range s.unrun.list(store.Index) {
		list = append(list, indexdef.Status{Name: d.Name, State: "stopped", Err: errUnrun})
	}
	return list
}

// CatchUp waits for the named index to know its tables.
func (s *indexSet) CatchUp(ctx context.Context, name string) error {
	if s.unrun != nil {
		return errUnrun
	}
	return s.Manager.CatchUp(ctx, name)
}
