package mysql

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/schema"
)

// In these character sets, a character's second byte may be that of a backtick.
var doubleByte = []string{"big5", "cp932", "gb18030", "gbk", "sjis"}

// checkName refuses a name whose quotes the server might read differently than we wrote them. Our
// own names are in UTF-8, and names from the catalog are in the connection's character set.
func (s settings) checkName(name string, ours bool) error {
	if !slices.Contains(doubleByte, s.charset) {
		return nil
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) && (ours || strings.Contains(name, "`")) {
		return fmt.Errorf("the name %q cannot be quoted in the connection's character set, %s: connect with charset=utf8mb4", name, s.charset)
	}
	return nil
}

// These character sets have two codes for some characters of Unicode.
var ambiguous = []string{"big5", "cp932", "eucjpms", "sjis", "ujis"}

// Respelled implements dml.CharsetChecker.
func (*dialect) Respelled(c schema.Column, ref string) string {
	set := charset(c)
	if !slices.Contains(ambiguous, set) {
		return ""
	}
	return fmt.Sprintf("HEX(%[1]s) <> HEX(CONVERT(CONVERT(%[1]s USING utf8mb4) USING %[2]s))", ref, set)
}
