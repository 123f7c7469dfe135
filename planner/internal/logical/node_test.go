package logical

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
)

// kinds has a node of every kind. TestKindsAreListed keeps it whole.
var kinds = []Node{
	&Scan{}, &IndexScan{}, &Values{}, &DomainScan{}, &WorkScan{}, &SharedScan{}, &Join{}, &FullJoin{}, &Filter{}, &Compute{},
	&Aggregate{}, &Window{}, &Repeat{}, &Top{}, &Dependent{}, &Union{}, &Recursion{},
}

func kindName(n Node) string { return reflect.TypeOf(n).Elem().Name() }

// inspectPlanner visits the syntax of all the planner's source files.
func inspectPlanner(t *testing.T, visit func(at token.Position, n ast.Node)) {
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for n := range ast.Preorder(file) {
			visit(files.Position(n.Pos()), n)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// pointee returns T for the type *T or *logical.T, and otherwise nothing.
func pointee(e ast.Expr) string {
	star, ok := e.(*ast.StarExpr)
	if !ok {
		return ""
	}
	return strings.TrimPrefix(types.ExprString(star.X), "logical.")
}

// declaredKinds lists the types that have a node's methods.
func declaredKinds(t *testing.T) (names []string) {
	inspectPlanner(t, func(_ token.Position, n ast.Node) {
		if f, ok := n.(*ast.FuncDecl); ok && f.Recv != nil && f.Name.Name == "WithInputs" {
			names = append(names, pointee(f.Recv.List[0].Type))
		}
	})
	return names
}

func TestKindsAreListed(t *testing.T) {
	var listed []string
	for _, n := range kinds {
		listed = append(listed, kindName(n))
	}
	declared := declaredKinds(t)
	slices.Sort(listed)
	slices.Sort(declared)
	if !slices.Equal(listed, declared) {
		t.Errorf("the variable kinds lists %v, but the kinds of node are %v", listed, declared)
	}
}

func TestTypeSwitchesNameEveryKind(t *testing.T) {
	all, switches := declaredKinds(t), 0
	inspectPlanner(t, func(at token.Position, n ast.Node) {
		s, ok := n.(*ast.TypeSwitchStmt)
		if !ok {
			return
		}
		named, loud := map[string]bool{}, false
		for _, statement := range s.Body.List {
			clause := statement.(*ast.CaseClause)
			for _, e := range clause.List {
				named[pointee(e)] = true
			}
			loud = loud || clause.List == nil && panics(clause.Body)
		}
		lacking := slices.DeleteFunc(slices.Clone(all), func(kind string) bool { return named[kind] })
		if len(lacking) == len(all) {
			return // It switches on something else.
		}
		switches++
		if len(lacking) > 0 {
			t.Errorf("%s: this switch over nodes lacks %v", at, lacking)
		}
		if !loud {
			t.Errorf("%s: this switch over nodes needs the default case panic(logical.Unexpected(n))", at)
		}
	})
	if switches == 0 {
		t.Error("no switch over nodes was found")
	}
}

func panics(body []ast.Stmt) bool {
	if len(body) != 1 {
		return false
	}
	call, ok := body[0].(*ast.ExprStmt)
	return ok && strings.HasPrefix(types.ExprString(call.X), "panic(")
}

// filler puts a new node or expression into every field that can hold one.
type filler struct {
	inputs []Node
	exprs  []*expr.Expr
}

func (f *filler) fill(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[*expr.Expr]():
		e := BigintConst(int64(len(f.exprs)))
		f.exprs = append(f.exprs, e)
		v.Set(reflect.ValueOf(e))
	case v.Type() == reflect.TypeFor[Node](), v.Type() == reflect.TypeFor[*Union]():
		in := &Union{IDs: []int{len(f.inputs)}}
		f.inputs = append(f.inputs, in)
		v.Set(reflect.ValueOf(in))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		f.fill(v.Index(0))
		f.fill(v.Index(1))
	case v.Kind() == reflect.Int:
		v.SetInt(1)
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	}
}

func TestMethodsCoverEveryField(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kindName(kind), func(t *testing.T) {
			v, f := reflect.New(reflect.TypeOf(kind).Elem()), &filler{}
			f.fill(v.Elem())
			n := v.Interface().(Node)
			if !slices.Equal(n.Inputs(), f.inputs) {
				t.Errorf("Inputs gives %d nodes, want the %d in its fields, in order", len(n.Inputs()), len(f.inputs))
			}
			for _, e := range f.exprs {
				if !slices.Contains(n.Exprs(), e) {
					t.Errorf("Exprs lacks expression %v of the %d in its fields", e.Value, len(f.exprs))
				}
			}
			others := make([]Node, len(f.inputs))
			for i := range others {
				others[i] = &Union{}
			}
			changed := n.WithInputs(others)
			if !slices.Equal(changed.Inputs(), others) {
				t.Error("WithInputs does not replace every input")
			}
			if !slices.Equal(n.Inputs(), f.inputs) {
				t.Error("WithInputs changes the node that it is called on")
			}
			if !reflect.DeepEqual(changed.WithInputs(f.inputs), n) {
				t.Error("WithInputs loses a field")
			}
		})
	}
}
