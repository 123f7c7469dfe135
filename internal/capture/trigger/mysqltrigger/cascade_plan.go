package mysqltrigger

import (
	"context"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

const (
	// maxCascadeDepth is InnoDB's own limit.
	maxCascadeDepth = 15
	// maxCascadeSteps bounds the size of one trigger.
	maxCascadeSteps = 100
)

// origin is a kind of write to an ancestor that cascades to the captured table.
type origin struct {
	table   *relative
	deletes bool
	steps   []*step
}

// start returns the write itself, as a step without a key.
func (o origin) start() *step {
	s := &step{deletes: o.deletes}
	for _, k := range o.table.referrers {
		for _, column := range k.referenced {
			s.sets = append(s.sets, assignment{column, column})
		}
	}
	return s
}

// step is the action of one foreign key on the rows that the step before it,
// or the origin, changed.
type step struct {
	key     *foreignKey
	deletes bool
	// sets lists the columns that an update may change.
	sets []assignment
	next []*step
	// frontier marks a step that is not followed. If it finds a row, the
	// captured table is reset.
	frontier bool
}

// assignment gives a column the new value of the origin's column named source, if that changed.
// Without a source, it gives NULL.
type assignment struct{ column, source string }

func assigned(sets []assignment, column string) (assignment, bool) {
	i := slices.IndexFunc(sets, func(a assignment) bool { return a.column == column })
	if i < 0 {
		return assignment{}, false
	}
	return sets[i], true
}

// cascades is every way in which foreign keys change one table.
type cascades struct {
	target  *relative
	origins []origin
	// refusal says why they cannot be captured.
	refusal string
}

func readCascades(ctx context.Context, q member.Querier, t *schema.Table) (cascades, error) {
	relatives, err := readLineage(ctx, q, t)
	if err != nil || relatives == nil {
		return cascades{}, err
	}
	native, err := cascadesInInnoDB(ctx, q)
	c := cascades{target: relatives[0]}
	for _, r := range relatives {
		c.add(origin{table: r, deletes: true})
		c.add(origin{table: r})
	}
	switch {
	case c.refusal != "" || len(c.origins) == 0:
	case !native:
		c.refuse(c.origins[0].steps[0].key, "is run outside InnoDB; start the server with innodb_native_foreign_keys = ON")
	case len(t.Key) == 0:
		c.refuse(c.origins[0].steps[0].key, "changes it, and it has no key; add a primary key")
	}
	return c, err
}

func (c *cascades) refuse(k *foreignKey, why string) {
	if c.refusal == "" {
		c.refusal = fmt.Sprintf("cascades fire no trigger, and the foreign key %s of %s %s", k.name, k.child.name, why)
	}
}

// add follows an origin as deep as one trigger can. A delete that cannot be recorded is refused. An
// update that cannot be recorded only costs a reset, since keys seldom change.
func (c *cascades) add(o origin) {
	for depth := maxCascadeDepth; depth >= 0; depth-- {
		if c.follow(&o, depth) {
			break
		}
	}
	if len(o.steps) == 0 {
		return
	}
	all := flatten(o.steps)
	for _, s := range all {
		if s.key.flaw != "" {
			c.refuse(s.key, s.key.flaw)
		}
		if s.key.onDelete == setDefault || s.key.onUpdate == setDefault {
			c.refuse(s.key, "has the action SET DEFAULT")
		}
	}
	for _, s := range all {
		if why := c.unpredictable(o, s, all); why != "" && o.deletes {
			c.refuse(s.key, why)
		} else if why != "" {
			c.follow(&o, 0)
			break
		}
	}
	c.origins = append(c.origins, o)
}

// follow sets an origin's steps, and reports whether they are few enough.
func (c *cascades) follow(o *origin, depth int) bool {
	w := walk{target: c.target, budget: maxCascadeSteps}
	if depth == 0 {
		w.budget = len(o.table.referrers)
	}
	o.steps = w.after(o.start(), o.table, nil, depth)
	return w.budget >= 0
}

type walk struct {
	target *relative
	budget int
}

// after returns the steps that follow from s, which changes table, and that reach the target.
// InnoDB rejects a cascade that updates a table for a second time.
func (w *walk) after(s *step, table *relative, updated []*relative, depth int) (steps []*step) {
	if !s.deletes {
		updated = append(slices.Clip(updated), table)
	}
	for _, k := range table.referrers {
		next := s.through(k)
		if next == nil || !next.deletes && slices.Contains(updated, k.child) {
			continue
		}
		w.budget--
		if w.budget < 0 {
			return nil
		}
		if next.frontier = depth == 0; !next.frontier {
			next.next = w.after(next, k.child, updated, depth-1)
		}
		if next.frontier || k.child == w.target || len(next.next) > 0 {
			steps = append(steps, next)
		}
	}
	return steps
}

// through returns what a key does after s, or nil for nothing.
func (s *step) through(k *foreignKey) *step {
	next, action := &step{key: k}, k.onDelete
	if !s.deletes {
		for i, column := range k.referenced {
			if a, ok := assigned(s.sets, column); ok {
				next.sets = append(next.sets, assignment{k.columns[i], a.source})
			}
		}
		action = k.onUpdate
		if next.sets == nil {
			return nil
		}
	}
	switch action {
	case cascade:
		next.deletes = s.deletes
	case setNull, setDefault:
		next.sets = nil
		for _, column := range k.columns {
			next.sets = append(next.sets, assignment{column: column})
		}
	default:
		return nil
	}
	return next
}

func flatten(steps []*step) (all []*step) {
	for _, s := range steps {
		all = append(append(all, s), flatten(s.next)...)
	}
	return all
}

// unpredictable says why a step's outcome cannot be computed from the rows as they are before the
// write, or returns "". Mostly the reason is that it depends on the order of InnoDB's steps.
func (c *cascades) unpredictable(o origin, s *step, all []*step) string {
	if s.deletes {
		return ""
	}
	var columns []string
	for _, a := range s.sets {
		columns = append(columns, a.column)
		if a.source != "" && s.key.repads {
			return "copies between CHAR and VARCHAR"
		}
	}
	if computed := c.target.computedFrom(columns); computed != "" && s.key.child == c.target {
		return "sets a column from which " + computed + " is generated"
	}
	for _, other := range all {
		switch {
		case other.key.child != s.key.child:
		case other.key != s.key && slices.ContainsFunc(columns, func(c string) bool { return slices.Contains(other.key.columns, c) }):
			return "sets a column that it shares with the foreign key " + other.key.name
		case other.deletes && len(s.next) > 0:
			return "sets a referenced column in rows that the foreign key " + other.key.name + " may delete"
		}
	}
	if s.key.child == o.table && len(s.next) > 0 {
		return "sets a referenced column of the table that is written"
	}
	return ""
}
