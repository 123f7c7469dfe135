package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// ProjectRoot returns the folder of the checkout.
func ProjectRoot(t testing.TB) string {
	t.Helper()
	folder, err := os.Getwd()
	Check(t, err)
	for filepath.Base(folder) != "conformance" {
		if folder == filepath.Dir(folder) {
			t.Fatal("the test does not run below the folder conformance")
		}
		folder = filepath.Dir(folder)
	}
	return filepath.Dir(folder)
}

// ReadTestdata reads a file in conformance/testdata.
func ReadTestdata(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(ProjectRoot(t), "conformance", "testdata", path))
	Check(t, err)
	return data
}

// Statement is one entry of a file in testdata, named by its first comment.
type Statement struct{ Name, Text string }

// ReadStatements reads a file of SQL in conformance/testdata. Each statement ends
// with a semicolon at the end of a line.
func ReadStatements(t testing.TB, path string) []Statement {
	t.Helper()
	data := ReadTestdata(t, path)
	var statements []Statement
	for text := range strings.SplitSeq(strings.ReplaceAll(string(data), "\r\n", "\n"), ";\n") {
		s := Statement{Text: strings.TrimSpace(text)}
		if comment, ok := strings.CutPrefix(s.Text, "-- "); ok {
			s.Name, s.Text, _ = strings.Cut(comment, "\n")
		}
		if s.Text != "" {
			statements = append(statements, s)
		}
	}
	if len(statements) == 0 {
		t.Fatalf("%s holds no statement", path)
	}
	return statements
}
