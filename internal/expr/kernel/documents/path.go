package documents

import (
	"errors"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/kernel/jsonpath"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// These kernels take a jsonb and a path. All but the operators also take the variables, and
// whether to be silent.

var pathFunctions = map[string]kernel.Function{
	"@?":                pathTest((*jsonpath.Path).Exists),
	"@@":                pathTest((*jsonpath.Path).Match),
	"jsonb_path_exists": pathTest((*jsonpath.Path).Exists),
	"jsonb_path_match":  pathTest((*jsonpath.Path).Match),
	"jsonb_path_query_first": {Run: func(c *kernel.Call) (value.Value, error) {
		found, err := search(c, (*jsonpath.Path).All)
		if err != nil || len(found) == 0 {
			return value.Value{}, err
		}
		return asJSON(found[0])
	}},
	"jsonb_path_query_array": {Run: func(c *kernel.Call) (value.Value, error) {
		found, err := search(c, (*jsonpath.Path).All)
		size := 0
		for _, d := range found {
			size += len(d) + len(", ")
		}
		if err == nil {
			err = c.CheckRoom(size)
		}
		if err != nil {
			return value.Value{}, err
		}
		return asJSON(jsondoc.ArrayOf(found))
	}},
}

var pathSets = map[string]kernel.SetFunction{
	"jsonb_path_query": {Open: func(c *kernel.Call) (kernel.NextRow, error) {
		found, err := search(c, (*jsonpath.Path).All)
		return func(row []value.Value) (bool, error) {
			if len(found) == 0 {
				return false, nil
			}
			row[0], found = c.Text(string(found[0])), found[1:]
			return true, nil
		}, err
	}},
}

type pathKey struct {
	text    string
	letters value.Letters
}

var paths = kernel.Memo[pathKey, *jsonpath.Path]{Make: func(key pathKey) (*jsonpath.Path, error) {
	return jsonpath.Parse(key.text, key.letters)
}}

func search[T any](c *kernel.Call, run func(*jsonpath.Path, jsonpath.Query) (T, error)) (none T, _ error) {
	path, err := paths.Get(pathKey{c.Str(1), c.Site.ArgType(1).Letters})
	if err != nil {
		return none, err
	}
	q := jsonpath.Query{Silent: c.IntOr(3, 1) != 0, Room: &kernel.Scratch{Env: c.Env, Name: c.Name}}
	defer q.Room.Release()
	if q.Doc, err = document(c, 0); err != nil {
		return none, err
	}
	if len(c.Args) > 2 {
		if q.Variables, err = document(c, 2); err != nil {
			return none, err
		}
		if q.Variables.Kind() != jsondoc.Object {
			return none, errors.New("the variables of a JSON path must be an object")
		}
	}
	return run(path, q)
}

func pathTest(test func(*jsonpath.Path, jsonpath.Query) (jsonpath.Truth, error)) kernel.Function {
	return kernel.Function{Run: func(c *kernel.Call) (value.Value, error) {
		truth, err := search(c, test)
		if err != nil || truth == jsonpath.Unknown {
			return value.Value{}, err
		}
		return value.OfBool(truth == jsonpath.True), nil
	}}
}
