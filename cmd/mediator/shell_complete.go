package main

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// lookUp returns the rows of a query that the command can do without. It returns none on failure.
func (s *session) lookUp(ctx context.Context, query string) [][]string {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	rows, _ := member.TextRows(ctx, s.db, query)
	return rows
}

// columnsOf describes the columns of a table, whose name is as the user has typed it.
func (s *session) columnsOf(ctx context.Context, on member.Querier, name string) ([]*sql.ColumnType, error) {
	query := "SELECT * FROM " + name + " LIMIT 0 USING plan = live"
	if o, err := outline.Scan(query, s.dialect); err != nil || o.Parts() != nil || len(o.Tables) != 1 {
		return nil, fmt.Errorf("%s is not the name of a table", name)
	}
	rows, err := on.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	return columns, rows.Err()
}

// completer completes words. It asks for names when they are first needed.
type completer struct {
	session        *session
	tables, others []string
	columns        map[string][]string
}

func (n *completer) forget() { n.columns = nil }

var (
	keywords = strings.Fields(`SELECT DISTINCT FROM JOIN LEFT WHERE GROUP HAVING ORDER LIMIT UNION INSERT INTO VALUES UPDATE DELETE BEGIN COMMIT ROLLBACK
		EXPLAIN ANALYZE CREATE DROP REFRESH INDEX INCLUDE SNAPSHOT VIEW USING`)
	plainName   = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	wordEnd     = regexp.MustCompile("[\\pL\\pN_.\"`]*$")
	beforeTable = regexp.MustCompile(`(?i)(\b(from|join|into)|^update|^\\d)\s+$`)
	words       = regexp.MustCompile("[\\pL\\pN_.\"`]+")
)

func (n *completer) quoted(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return printable(syntax.Quote(n.session.dialect, name))
}

func (n *completer) load(ctx context.Context) {
	n.tables, n.others, n.columns = nil, nil, map[string][]string{}
	for _, t := range n.session.lookUp(ctx, "SELECT t.member, t.name FROM mediator.tables t") {
		n.tables = append(n.tables, n.quoted(t[0])+"."+n.quoted(t[1]), n.quoted(t[1]))
	}
	for _, v := range n.session.lookUp(ctx, "SELECT name FROM mediator.views") {
		n.tables = append(n.tables, n.quoted(v[0]))
	}
	for _, name := range engine.OwnTables() {
		n.tables = append(n.tables, "mediator."+name)
	}
	for _, other := range n.session.lookUp(ctx, "SELECT name FROM mediator.indexes") {
		n.others = append(n.others, n.quoted(other[0]))
	}
}

// complete offers what the word before the cursor may become. earlier holds the
// statement's earlier lines.
func (n *completer) complete(ctx context.Context, earlier, line string, at int) (head string, options []string, tail string) {
	if n.columns == nil {
		n.load(ctx)
	}
	head, tail = string([]rune(line)[:at]), string([]rune(line)[at:])
	word := wordEnd.FindString(head)
	qualifier := word[:strings.LastIndexByte(word, '.')+1]
	all := slices.Concat(n.tables, n.others, n.columnsIn(ctx, earlier+"\n"+line, qualifier))
	for _, keyword := range keywords {
		if word == strings.ToLower(word) {
			keyword = strings.ToLower(keyword)
		}
		if word != "" {
			all = append(all, keyword)
		}
	}
	if beforeTable.MatchString(strings.TrimSuffix(head, word)) {
		all = n.tables
	}
	for _, name := range all {
		if !strings.HasPrefix(strings.ToLower(name), strings.ToLower(word)) {
			continue
		}
		// A member's name comes first, and its tables with the next Tab.
		if dot := strings.IndexByte(name[min(len(word), len(name)):], '.'); dot >= 0 {
			name = name[:len(word)+dot+1]
		}
		options = append(options, name)
	}
	slices.Sort(options)
	return strings.TrimSuffix(head, word), slices.Compact(options), tail
}

// columnsIn lists the columns of the tables in a statement or, given a qualifier, of the table with
// that name or alias.
func (n *completer) columnsIn(ctx context.Context, statement, qualifier string) (columns []string) {
	found := words.FindAllString(statement, -1)
	for i, table := range found {
		aliases := append([]string{table[strings.LastIndexByte(table, '.')+1:]}, found[i+1:min(i+2, len(found))]...)
		if strings.EqualFold(aliases[len(aliases)-1], "as") {
			aliases = append(aliases, found[i+2:min(i+3, len(found))]...)
		}
		if !slices.Contains(n.tables, table) || qualifier != "" && !slices.Contains(aliases, strings.TrimSuffix(qualifier, ".")) {
			continue
		}
		if n.columns[table] == nil {
			brief, cancel := context.WithTimeout(ctx, 3*time.Second)
			described, _ := n.session.columnsOf(brief, n.session.db, table) // On failure there is nothing to offer.
			cancel()
			for _, c := range described {
				n.columns[table] = append(n.columns[table], n.quoted(c.Name()))
			}
		}
		for _, name := range n.columns[table] {
			columns = append(columns, qualifier+name)
		}
	}
	return columns
}
