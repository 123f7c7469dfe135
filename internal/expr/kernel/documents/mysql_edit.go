package documents

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// A value to be put into a document comes to these kernels as a JSON array of one, so that
// it is written as JSON_ARRAY writes it.

var mysqlFunctions = map[string]kernel.Function{
	"mysql_json_set":     mysqlEdit(2, func(d jsondoc.Doc, p jsondoc.Path, v jsondoc.Doc) jsondoc.Doc { return p.Put(d, v, true, true) }),
	"mysql_json_insert":  mysqlEdit(2, func(d jsondoc.Doc, p jsondoc.Path, v jsondoc.Doc) jsondoc.Doc { return p.Put(d, v, false, true) }),
	"mysql_json_replace": mysqlEdit(2, func(d jsondoc.Doc, p jsondoc.Path, v jsondoc.Doc) jsondoc.Doc { return p.Put(d, v, true, false) }),
	"mysql_json_array_append": mysqlEdit(2, func(d jsondoc.Doc, p jsondoc.Path, v jsondoc.Doc) jsondoc.Doc {
		if d, found := p.Changed(d, func(array jsondoc.Doc) jsondoc.Doc { return array.Appended(v) }); found {
			return d
		}
		return ""
	}),
	"mysql_json_remove": mysqlEdit(1, func(d jsondoc.Doc, p jsondoc.Path, _ jsondoc.Doc) jsondoc.Doc {
		if len(p) == 0 {
			return ""
		}
		return p.Removed(d)
	}),
	"mysql_json_merge_patch":    {SeesNulls: true, Run: merging(jsondoc.Doc.Patched)},
	"mysql_json_merge_preserve": {Run: merging(jsondoc.Doc.Merged)},
	"mysql_json_contains_path":  ofMySQLDocument(containsPath),
	"mysql_json_depth":          ofMySQLDocument(func(_ *kernel.Call, d jsondoc.Doc) (value.Value, error) { return value.OfInt(int64(d.Depth())), nil }),
	"mysql_json_overlaps":       ofMySQLDocument(overlaps),
}

// mariaDBDepth is how many arrays and objects MariaDB lets stand inside each other.
const mariaDBDepth = 31

// mysqlDocument reads a document that MariaDB can read too.
func mysqlDocument(text string) (jsondoc.Doc, error) {
	d, err := jsondoc.Parse(text)
	if err == nil && d.Depth() > mariaDBDepth {
		err = kernel.Unsupportedf("a document of more than %d levels is not supported", mariaDBDepth)
	}
	return d, err
}

// ofMySQLDocument makes a function whose first argument is a document. It is NULL for empty text.
func ofMySQLDocument(run func(c *kernel.Call, d jsondoc.Doc) (value.Value, error)) kernel.Function {
	return kernel.Function{Run: func(c *kernel.Call) (value.Value, error) {
		if c.Str(0) == "" {
			return value.Value{}, nil
		}
		d, err := mysqlDocument(c.Str(0))
		if err != nil {
			return value.Value{}, err
		}
		return run(c, d)
	}}
}

var mysqlPaths = kernel.Memo[string, jsondoc.Path]{Make: func(text string) (jsondoc.Path, error) {
	p, err := jsondoc.ParsePath(text)
	if err != nil {
		return nil, kernel.Unsupportedf("%v", err)
	}
	return p, nil
}}

// CheckPath refuses a path of MySQL's that we cannot follow or, with edits, edit at.
func CheckPath(text string, edits bool) (err error) {
	if edits {
		_, err = plainPath(text)
	} else {
		_, err = mysqlPaths.Get(text)
	}
	return err
}

// plainPath reads a path of MySQL's that has only keys and indexes.
func plainPath(text string) (jsondoc.Path, error) {
	p, err := mysqlPaths.Get(text)
	if err == nil && !p.IsPlain() {
		err = kernel.Unsupportedf("* and last, as in the JSON path %.80q, are not supported in this function", text)
	}
	return p, err
}

// mysqlEdit makes a function that edits a document once for every so many further
// arguments, which are a path and perhaps a value. A missing result is NULL.
func mysqlEdit(width int, edit func(d jsondoc.Doc, p jsondoc.Path, v jsondoc.Doc) jsondoc.Doc) kernel.Function {
	return ofMySQLDocument(func(c *kernel.Call, d jsondoc.Doc) (value.Value, error) {
		for args := range slices.Chunk(c.Args[1:], width) {
			p, err := plainPath(args[0].Str)
			var array jsondoc.Doc
			if err == nil && width == 2 {
				array, err = jsondoc.Parse(args[1].Str)
			}
			if err != nil {
				return value.Value{}, err
			}
			if d = edit(d, p, array.Item(0)); d == "" {
				return value.Value{}, nil
			}
		}
		d, err := mysqlDocument(string(d))
		return c.Text(string(d.Spaced())), err
	})
}

// merging makes a function that merges its arguments in turn. After a NULL, only an argument
// that is no object gives a result again.
func merging(merge func(d, other jsondoc.Doc) jsondoc.Doc) func(*kernel.Call) (value.Value, error) {
	return func(c *kernel.Call) (value.Value, error) {
		var merged jsondoc.Doc
		for i, arg := range c.Args {
			if arg.IsNull() {
				merged = ""
				continue
			}
			switch d, err := mysqlDocument(arg.Str); {
			case err != nil:
				return value.Value{}, err
			case d.HasOddKeys():
				return value.Value{}, kernel.Unsupportedf("merging a JSON object that has a key twice is not supported")
			case i == 0:
				merged = d
			case merged != "" || d.Kind() != jsondoc.Object:
				merged = merge(merged, d)
			}
		}
		if merged == "" {
			return value.Value{}, nil
		}
		return c.Text(string(merged.Spaced())), nil
	}
}

func containsPath(c *kernel.Call, d jsondoc.Doc) (value.Value, error) {
	all := strings.EqualFold(c.Str(1), "all")
	if !all && !strings.EqualFold(c.Str(1), "one") {
		return value.Value{}, kernel.Unsupportedf("JSON_CONTAINS_PATH with %.80q instead of 'one' or 'all' is not supported", c.Str(1))
	}
	found := 0
	for _, text := range c.Args[2:] {
		p, err := mysqlPaths.Get(text.Str)
		if err != nil {
			return value.Value{}, err
		}
		found += kernel.OneIf(p.Find(d, true) != nil)
	}
	return value.OfInt(int64(kernel.OneIf(found == len(c.Args)-2 || found > 0 && !all))), nil
}

// ErrNestedOverlap refuses what MariaDB answers wrongly: it finds that [[1, 2]] overlaps [[1]].
var ErrNestedOverlap = kernel.Unsupportedf("JSON_OVERLAPS of nested documents is not supported")

// overlaps asks whether two arrays share an element, or two objects a key with its value.
func overlaps(c *kernel.Call, d jsondoc.Doc) (value.Value, error) {
	other, err := mysqlDocument(c.Str(1))
	if err != nil {
		return value.Value{}, err
	}
	if d.IsNested() && other.IsNested() {
		return value.Value{}, ErrNestedOverlap
	}
	return value.OfInt(int64(kernel.OneIf(d.Overlaps(other)))), nil
}
