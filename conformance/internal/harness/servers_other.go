//go:build !linux

package harness

import "testing"

// StartMySQL skips the test, since private servers need Linux.
func StartMySQL(t *testing.T, _ string, _ ...string) Member {
	t.Skip("private servers need Linux")
	return Member{}
}
