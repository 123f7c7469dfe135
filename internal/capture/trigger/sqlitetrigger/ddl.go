package sqlitetrigger

import (
	"regexp"
	"slices"
	"strings"
)

// SQLite keeps indexes' expressions and triggers' bodies only as the text of
// their definitions, which it has already found to be well formed.
var ddlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|\s+|[xX]?'(?:[^']|'')*'|"(?:[^"]|"")*"|` +
	"`(?:[^`]|``)*`" + `|\[[^\]]*\]|(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+|\d*\.\d+|\d+\.|[\w$[:^ascii:]]+|[-<>=!|]*[<>=|]|.`)

// ddlTokens leaves out spaces and comments.
func ddlTokens(sql string) []string {
	return slices.DeleteFunc(ddlToken.FindAllString(sql, -1), func(token string) bool {
		return strings.Trim(token, " \t\r\n\f") == "" || strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*")
	})
}

// foldName folds case as SQLite does, in ASCII alone.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func unquoteToken(token string) string {
	switch mark := token[:1]; mark {
	case "[":
		return token[1 : len(token)-1]
	case `"`, "'", "`":
		return strings.ReplaceAll(token[1:len(token)-1], mark+mark, mark)
	}
	return token
}

// splitDefinition returns the tokens of each item in the parentheses of a CREATE INDEX or CREATE
// TABLE, and the tokens of an index's condition. It drops the table's name from qualified columns.
func splitDefinition(definition string) (items [][]string, where []string) {
	tokens := ddlTokens(definition)
	var current []string
	depth := 0
	tokens = append(tokens[slices.Index(tokens, "(")+1:], "")
	for i, token := range tokens[:len(tokens)-1] {
		switch word := foldName(token); {
		case depth == 0 && (word == "asc" || word == "desc") && len(current) > 0 && (tokens[i+1] == "," || tokens[i+1] == ")"):
			continue
		case depth == 0 && (token == "," || token == ")"):
			items, current = append(items, current), nil
			continue
		case token == "." && len(current) > 0:
			current = current[:len(current)-1]
			continue
		case word == "where":
			depth++
			continue
		case token == "(":
			depth++
		case token == ")":
			depth--
		}
		current = append(current, token)
	}
	return items, current
}

var bareDefault = regexp.MustCompile("^[A-Za-z_[:^ascii:]\"`\\[]")

// defaultSQL writes a column's default as an expression. In a default, a lone name is a string,
// whether it is quoted or not.
func defaultSQL(text string) string {
	tokens := ddlTokens(text)
	keywords := []string{"null", "true", "false", "current_time", "current_date", "current_timestamp"}
	if word := foldName(text); len(tokens) == 1 && bareDefault.MatchString(text) && !strings.HasPrefix(word, "x'") && !slices.Contains(keywords, word) {
		return "'" + strings.ReplaceAll(unquoteToken(tokens[0]), "'", "''") + "'"
	}
	return "(" + strings.Join(tokens, " ") + ")"
}
