// Package treetest lets tests bind queries without a database, print logical trees, and
// keep them in golden files.
//
// A golden file holds cases with a blank line between them. A case is its input, a line
// of four dashes, and its outcome. The flag -update writes the outcomes, so a new case
// needs only its input. An input is a query in the postgres dialect, whose arguments
// are bigints. Before it may come lines that start with -- or with CREATE JOIN INDEX.
package treetest

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/bind"
	"github.com/mediator/mediator/planner/internal/logical"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// tables lists the columns of the tables that queries can name, by member. The first
// column is the key, and a question mark means that a column may be NULL. Columns called
// name or status are text, those that end in _ids are arrays, and the others are bigints.
var tables = map[string]map[string]string{
	"crm":     {"customers": "id name region?", "notes": "id customer_id?"},
	"catalog": {"products": "id name price", "bundles": "id product_ids"},
	"sales":   {"orders": "id customer_id product_id? quantity status"},
}

// Case is the input of a case, bound.
type Case struct {
	Tree    *logical.Query
	Indexes []*indexdef.Definition
}

// Golden checks that each case in file has the outcome that the function gives.
func Golden(t *testing.T, file string, outcome func(Case) string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var entries []string
	for entry := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		input, want, _ := strings.Cut(entry, "\n----\n")
		c, err := bindCase(input)
		if err != nil {
			t.Fatalf("%s\n%v", input, err)
		}
		got := strings.TrimSpace(outcome(c))
		if got != want && !*update {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", input, got, want)
		}
		entries = append(entries, input+"\n----\n"+got)
	}
	if *update {
		if err := os.WriteFile(file, []byte(strings.Join(entries, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func bindCase(input string) (c Case, _ error) {
	req := newRequest()
	var query string
	for line := range strings.Lines(input) {
		if !strings.HasPrefix(line, "CREATE JOIN INDEX") {
			query += line
			continue
		}
		create, err := parseAs[*syntax.CreateIndex](line)
		if err != nil {
			return c, err
		}
		def, _, err := bind.Index(req, create)
		if err != nil {
			return c, err
		}
		c.Indexes = append(c.Indexes, def)
	}
	q, err := parseAs[*syntax.Query](query)
	if err != nil {
		return c, err
	}
	bound, err := bind.Query(req, q, bind.Mode{})
	if err != nil {
		return c, err
	}
	c.Tree = bound.Tree
	return c, nil
}

func parseAs[S syntax.Statement](text string) (none S, _ error) {
	statement, err := outline.Scan(text, syntax.Postgres)
	if err != nil {
		return none, err
	}
	tree, err := parse.Statement(statement)
	if err != nil {
		return none, err
	}
	s, ok := tree.(S)
	if !ok {
		return none, fmt.Errorf("got a %T, want a %T", tree, none)
	}
	return s, nil
}

func newRequest() plan.Request {
	relations := map[string]plan.Relation{}
	for memberName, own := range tables {
		m := &member.Member{Name: memberName, Syntax: syntax.Postgres}
		for name, columns := range own {
			relations[name] = plan.Relation{Member: m, Table: newTable(memberName, name, columns)}
		}
	}
	return plan.Request{
		Dialect: syntax.Postgres,
		Args:    []value.Type{value.Int8Type, value.Int8Type},
		Resolve: func(name syntax.Name) (plan.Relation, error) {
			found, ok := relations[name.Last().Text]
			if !ok {
				return found, fmt.Errorf("package treetest has no table %s", name)
			}
			return found, nil
		},
	}
}

func newTable(memberName, name, columns string) *schema.Table {
	t := &schema.Table{TableName: schema.TableName{Name: name}, Member: memberName, Key: []int{0}}
	for column := range strings.FieldsSeq(columns) {
		column, nullable := strings.CutSuffix(column, "?")
		c := schema.Column{Name: column, Type: value.Int8Type, NotNull: !nullable}
		if column == "name" || column == "status" {
			c.Type = value.TextType
		}
		if strings.HasSuffix(column, "_ids") {
			c.Type = value.ArrayOf(value.Int8Type)
		}
		c.Type.Home = memberName
		t.Columns = append(t.Columns, c)
	}
	return t
}
