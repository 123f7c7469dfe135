package mysqltrigger

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
)

// parseTriggerState returns the tag of a trigger, empty for the application's,
// and whether it logs its own table's writes.
func parseTriggerState(state string) (tag string, own bool) {
	name, _, _ := strings.Cut(state, " ")
	tag, role, ours := trigger.ParseTriggerName(name)
	if !ours {
		return "", false
	}
	return tag, slices.Contains(rowRoles, role)
}

// ancestors names the tables that have a tag's triggers for cascades.
func (in *installer) ancestors(ctx context.Context, q member.Querier, tag string) ([]string, error) {
	if tag == "" {
		return nil, nil
	}
	triggers, err := in.Triggers(ctx, q)
	var tables []string
	for _, t := range triggers {
		if t.Tag == tag && t.Ancestral {
			tables = append(tables, t.Table)
		}
	}
	slices.Sort(tables)
	return slices.Compact(tables), err
}

// triggerStates describes the triggers of an ancestor that bear on cascades.
type triggerStates struct {
	// before are the application's, which may change the key or the children.
	before []string
	byTag  map[string][]string
}

func ancestorTriggers(ctx context.Context, q member.Querier, table string) (triggerStates, error) {
	rows, err := member.TextRows(ctx, q, "SELECT "+triggerState+", action_timing FROM information_schema.triggers"+
		" WHERE event_object_schema = DATABASE() AND event_object_table = "+mysql.InlineText(table)+" AND event_manipulation <> 'INSERT' ORDER BY 1")
	states := triggerStates{byTag: map[string][]string{}}
	for _, row := range rows {
		if tag, _ := parseTriggerState(row[0]); tag != "" {
			states.byTag[tag] = append(states.byTag[tag], row[0])
		} else if row[1] == "BEFORE" {
			states.before = append(states.before, row[0])
		}
	}
	return states, err
}

// watchedAncestors returns, for each watch that has ancestors, everything that decides whether
// their triggers still record its cascades.
func watchedAncestors(ctx context.Context, q member.Querier, watches []*capture.Watch) ([][]string, error) {
	type tableState struct {
		definition string
		triggerStates
	}
	states, tables := make([][]string, len(watches)), map[string]tableState{}
	for i, w := range watches {
		if len(w.Ancestors) == 0 {
			continue
		}
		var err error
		if states[i], err = alterationTimes(ctx, q, append([]string{w.Table.Name}, w.Ancestors...)); err != nil {
			return nil, err
		}
		for _, name := range w.Ancestors {
			table, known := tables[name]
			if !known {
				if table.definition, err = shownDefinition(ctx, q, w.Table.Schema, name); err != nil {
					return nil, err
				}
				if table.triggerStates, err = ancestorTriggers(ctx, q, name); err != nil {
					return nil, err
				}
				tables[name] = table
			}
			states[i] = slices.Concat(states[i], []string{table.definition}, table.before, table.byTag[w.Tag])
		}
		native, err := cascadesInInnoDB(ctx, q)
		if err != nil {
			return nil, err
		}
		states[i] = append(states[i], strconv.FormatBool(native))
	}
	return states, nil
}

// alterationTimes returns when the tables were last altered, which shows a foreign key that was
// dropped and added again.
func alterationTimes(ctx context.Context, q member.Querier, tables []string) ([]string, error) {
	times := make([]string, len(tables))
	for i, name := range tables {
		times[i] = "(SELECT UNIX_TIMESTAMP(create_time) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = " + mysql.InlineText(name) + ")"
	}
	rows, err := member.TextRows(ctx, q, "SELECT "+strings.Join(times, ", "))
	return slices.Concat(rows...), err
}
