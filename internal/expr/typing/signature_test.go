package typing

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// A kernel is looked up by its name only when a row comes, so a misspelled name
// would pass for a function that is not supported.
func TestEveryKernelThatIsNamedExists(t *testing.T) {
	names := kernelsNamedInSource(t)
	for _, known := range []string{"split_part", "log10", "mysql_shown", "mysql_interval"} {
		if names[known] == "" {
			t.Errorf("the search of the source missed %s", known)
		}
	}
	for _, name := range floatFunctions {
		names[name] = "floatFunctions"
	}
	for _, limited := range mysqlDomains {
		names[limited.kernel], names[limited.domain] = "mysqlDomains", "mysqlDomains"
	}
	for name, place := range names {
		if _, exists := expr.Kernels[name]; !exists {
			t.Errorf("%s: there is no kernel %q", place, name)
		}
	}
}

// kernelsNamedInSource finds the kernels that signatures and calls name with a string
// literal, each with one place where it is named.
func kernelsNamedInSource(t *testing.T) map[string]string {
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	names, files := map[string]string{}, token.NewFileSet()
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			literal, ok := kernelName(node).(*ast.BasicLit)
			if !ok {
				continue
			}
			name, err := strconv.Unquote(literal.Value)
			if err != nil {
				t.Fatal(err)
			}
			names[name] = files.Position(literal.Pos()).String()
		}
	}
	return names
}

// kernelName returns the part of node that names a kernel, or nil.
func kernelName(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.CallExpr:
		switch types.ExprString(node.Fun) {
		case "sig", "floatOrDecimal", "expr.Call":
			return node.Args[0]
		}
	case *ast.CompositeLit:
		fields := map[string]ast.Expr{}
		for _, element := range node.Elts {
			if field, ok := element.(*ast.KeyValueExpr); ok {
				fields[types.ExprString(field.Key)] = field.Value
			}
		}
		if op := fields["Op"]; op != nil && types.ExprString(op) == "expr.OpFunc" {
			return fields["Name"]
		}
	}
	return nil
}

// A query that calls an unknown function is taken for one that may write.
func TestEveryFunctionWithASignatureIsKnownNotToWrite(t *testing.T) {
	names := slices.Clone(floatFunctions)
	for _, table := range []map[string][]signature{postgresCalls, postgresTimeCalls, mysqlCalls} {
		names = slices.AppendSeq(names, maps.Keys(table))
	}
	// Only the parser writes these names.
	internal := []string{"similar_to_escape", "trim_both", "trim_leading", "trim_trailing"}
	for _, name := range names {
		o, err := outline.Scan("SELECT "+name+"(1)", syntax.Postgres)
		if err != nil {
			t.Fatal(err)
		}
		if !o.ReadOnly && !slices.Contains(internal, name) {
			t.Errorf("pureCalls lacks %s", name)
		}
	}
}
