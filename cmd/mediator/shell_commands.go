package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const commandHelp = `\d            list tables and views
\d NAME       describe one, as in \d crm.customers
\di  \ds  \dm list join indexes, snapshots, members
\format F     print rows as table, csv, spreadsheet or json
\timing       show or hide the time that statements take
\q            quit
`

var listings = map[string]string{
	`\d`:  `SELECT t.member, t.schema, t.name FROM mediator.tables t UNION ALL SELECT 'mediator', 'view', name FROM mediator.views ORDER BY 1, 2, 3`,
	`\di`: `SELECT name, state, tuples, bytes, staleness_ms, error FROM mediator.indexes`,
	`\ds`: `SELECT * FROM mediator.snapshots`,
	`\dm`: `SELECT * FROM mediator.members`,
}

func isPlainCommand(line string) bool {
	return slices.Contains([]string{"help", "quit", "exit"}, strings.TrimSuffix(line, ";"))
}

func (sh *shell) command(ctx context.Context, line string) error {
	name, argument, _ := strings.Cut(strings.TrimSuffix(line, ";"), " ")
	argument = strings.TrimSpace(argument)
	if name == `\dt` {
		name = `\d`
	}
	switch {
	case name == `\q` || name == "quit" || name == "exit":
		return errQuit
	case name == `\?` || name == "help":
		fmt.Fprint(sh.session.notes, commandHelp)
	case name == `\d` && argument != "":
		return sh.describe(ctx, argument)
	case listings[name] != "":
		return sh.session.run(ctx, listings[name])
	case name == `\format`:
		return sh.session.format.Set(argument)
	case name == `\timing`:
		sh.timing = !sh.timing
		if sh.timing {
			fmt.Fprintln(sh.session.notes, "Timing is on.")
		} else {
			fmt.Fprintln(sh.session.notes, "Timing is off.")
		}
	default:
		return fmt.Errorf(`there is no command %s; \? lists them`, name)
	}
	return nil
}

func (sh *shell) describe(ctx context.Context, name string) error {
	columns, err := sh.session.columnsOf(ctx, sh.session.conn, name)
	if err != nil {
		return err
	}
	var rows [][]cell
	for _, c := range columns {
		kind := strings.ToLower(c.DatabaseTypeName())
		if precision, scale, ok := c.DecimalSize(); ok {
			kind += fmt.Sprintf("(%d,%d)", precision, scale)
		} else if length, ok := c.Length(); ok && length < 1<<31 {
			kind += fmt.Sprintf("(%d)", length)
		}
		rows = append(rows, []cell{text(c.Name()), text(kind)})
	}
	return printAll(sh.session.printer(sh.session.out), []string{"column", "type"}, rows)
}
