package kernel

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"database/sql"
	"encoding/hex"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/testdb"
)

var rewriteTables = flag.Bool("tables", false, "read the weights and cases of MySQL's collations from the server, and rewrite their files")

var weightCollations = map[string]string{
	"unicode": "utf8mb4_unicode_ci", "unicode_520": "utf8mb4_unicode_520_ci", "0900": "utf8mb4_0900_ai_ci", "uca1400": "utf8mb4_uca1400_ai_ci",
	"0900_accents": "utf8mb4_0900_as_ci", "0900_case": "utf8mb4_0900_as_cs", "latin1_general_ci": "latin1_general_ci", "latin1_general_cs": "latin1_general_cs",
}

var caseCollations = map[string]string{
	"general": "utf8mb4_general_ci", "0900": "utf8mb4_0900_ai_ci", "latin1": "latin1_swedish_ci",
}

// serverValues computes an expression of s for each text. It is nil if the server lacks the collation.
func serverValues(t *testing.T, db *sql.DB, collation, expression string, texts []string) (values []string) {
	t.Helper()
	typed := "CONVERT(%s USING " + CharsetOf(collation) + ") COLLATE " + collation
	if _, err := db.Exec("DO " + fmt.Sprintf(typed, "''")); err != nil {
		return nil
	}
	for chunk := range slices.Chunk(texts, 20000) {
		digits := make([]string, len(chunk))
		for i, s := range chunk {
			digits[i] = hex.EncodeToString([]byte(s))
		}
		rows, err := db.Query("SELECT " + expression + " FROM (SELECT n, " + fmt.Sprintf(typed, "CONVERT(UNHEX(h) USING utf8mb4)") + ` AS s
			FROM JSON_TABLE('["` + strings.Join(digits, `","`) + `"]', '$[*]' COLUMNS (n FOR ORDINALITY, h varchar(99) PATH '$')) j) d ORDER BY n`)
		if err != nil {
			t.Fatal(err)
		}
		for rows.Next() {
			values = append(values, "")
			err = cmp.Or(err, rows.Scan(&values[len(values)-1]))
		}
		if err := cmp.Or(err, rows.Err(), rows.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return values
}

func charactersBelow(end rune) (texts []string) {
	for r := range end {
		texts = append(texts, string(r))
	}
	return texts
}

func writeServerTable(t *testing.T, name string, lines []string) {
	t.Helper()
	var file bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&file, gzip.BestCompression)
	if err == nil {
		_, err = zipped.Write([]byte(strings.Join(lines, "\n") + "\n"))
	}
	if err := cmp.Or(err, zipped.Close(), os.WriteFile("weights/"+name+".gz", file.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// weightRuns packs each character's weights, which are in hexadecimal.
func weightRuns(weights []string) (lines []string) {
	after := func(w string, n int) string {
		var last int
		if _, err := fmt.Sscanf(w[max(len(w)-4, 0):], "%X", &last); err != nil {
			return w
		}
		return fmt.Sprintf("%s%04X", w[:len(w)-4], last+n)
	}
	for len(weights) > 0 {
		n, step := 1, OneIf(len(weights) > 1 && weights[1] != weights[0])
		for n < len(weights) && weights[n] == after(weights[0], n*step) {
			n++
		}
		lines, weights = append(lines, fmt.Sprintf("%d\t%d\t%s", n, step*OneIf(n > 1), weights[0])), weights[n:]
	}
	return lines
}

// contractionLines tries each letter with those of its block, and with the marks that others take.
func contractionLines(weigh func([]string) []string, single []string) (lines []string) {
	var starts []string
	known := map[string]string{}
	for r := range rune(0x11a00) {
		if r < 0x1c00 || r >= 0xaa80 && r < 0xaae0 || r >= 0x11000 {
			starts, known[string(r)] = append(starts, string(r)), single[r]
		}
	}
	for range longestContraction - 1 {
		var texts, plain []string
		for _, start := range starts {
			first, _ := utf8.DecodeRuneInString(start)
			followers := []rune{0xb7, 0x387, 0x306}
			for r := range rune(256) {
				if first >= 0x600 {
					followers = append(followers, first&^255+r)
				}
			}
			for _, r := range followers {
				texts, plain = append(texts, start+string(r)), append(plain, known[start]+single[r])
			}
		}
		starts = nil
		for i, w := range weigh(texts) {
			if w != plain[i] {
				starts, known[texts[i]], lines = append(starts, texts[i]), w, append(lines, texts[i]+"\t"+w)
			}
		}
	}
	return lines
}

func TestMySQLWeightTables(t *testing.T) {
	db := testdb.MySQL(t).DB
	alphabet := []rune("aAbsßlL· \t\x00_^`-éÉe\u0301ийи\u0306เกา中㐀각ｱあ😀😁\U0001F9D0\U00020000\U000E0001\u00a0ǆœ½")
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 3000)
	for i := range texts {
		for range random.IntN(4) {
			texts[i] += string(alphabet[random.IntN(len(alphabet))])
		}
		if i%3 == 0 {
			texts[i] += string(random.Int32N(0x20000))
		}
	}
	for table, name := range weightCollations {
		t.Run(table, func(t *testing.T) {
			switch {
			case serverValues(t, db, name, "s", []string{"a"}) == nil:
				t.Skip("the server lacks", name)
			case *rewriteTables:
				writeServerTable(t, "weights_"+table, weightLines(t, db, table, name))
			case CharsetOf(name) == "latin1":
				checkWeights(t, db, name, append(latin1Characters(), "a ", "a\t", "ab", ""), []rune("aAéÉßs"))
			default:
				checkWeights(t, db, name, texts, alphabet)
			}
		})
	}
}

func latin1Characters() []string {
	texts := make([]string, 256)
	for r := range rune(0x2200) {
		if code, ok := latin1Byte(r); ok {
			texts[code] = string(r)
		}
	}
	return texts
}

func weightLines(t *testing.T, db *sql.DB, table, name string) []string {
	if CharsetOf(name) == "latin1" {
		return weightRuns(serverValues(t, db, name, "CONCAT('00', HEX(WEIGHT_STRING(s)))", latin1Characters()))
	}
	weigh := func(texts []string) []string { return serverValues(t, db, name, "HEX(WEIGHT_STRING(s))", texts) }
	single := weigh(charactersBelow(utf8.MaxRune + 1))
	for i, w := range single {
		// Keep the last level. A weight of 0 ends each of the others.
		for end := len(w); end > 0; end -= 4 {
			if w[end-4:end] == "0000" {
				single[i] = w[end:]
				break
			}
		}
	}
	if table == "uca1400" {
		return append(weightRuns(single), contractionLines(weigh, single)...)
	}
	return weightRuns(single)
}

func checkWeights(t *testing.T, db *sql.DB, name string, texts []string, alphabet []rune) {
	order, ok := mysqlCollationNamed(name)
	if !ok {
		t.Fatalf("%s is unknown", name)
	}
	ranks, places := serverValues(t, db, name, "LPAD(DENSE_RANK() OVER (ORDER BY s), 9, '0')", texts), rand.Perm(len(texts))
	slices.SortFunc(places, func(a, b int) int { return strings.Compare(ranks[a], ranks[b]) })
	for i, b := range places[1:] {
		a := places[i]
		if got, want := strings.Compare(order.Key(texts[a]), order.Key(texts[b])), strings.Compare(ranks[a], ranks[b]); got != want {
			t.Fatalf("%+q compares with %+q as %d, want %d", texts[a], texts[b], got, want)
		}
	}
	letters := strings.Split(string(alphabet), "")
	for _, pattern := range alphabet {
		if pattern == '_' {
			continue
		}
		for i, like := range serverValues(t, db, name, fmt.Sprintf("s LIKE _utf8mb4 x'%x'", string(pattern)), letters) {
			if order.sameLetter(alphabet[i], pattern) != (like == "1") {
				t.Errorf("%+q LIKE %+q is %s on the server", alphabet[i], pattern, like)
			}
		}
	}
}

func TestMySQLCaseTables(t *testing.T) {
	db := testdb.MySQL(t).DB
	letters := charactersBelow(0x2200)
	if *rewriteTables {
		letters = charactersBelow(0x20000)
	}
	for table, name := range caseCollations {
		var lines []string
		values := serverValues(t, db, name, "CONCAT(s, UPPER(s), LOWER(s))", letters)
		for i, all := range values {
			// The server loses a letter whose other case takes more bytes.
			if utf8.RuneCountInString(all) == 3 && strings.HasPrefix(all, letters[i]) && all != strings.Repeat(letters[i], 3) {
				lines = append(lines, all)
			}
		}
		if values == nil {
			continue
		}
		if *rewriteTables {
			writeServerTable(t, "cases_"+table, lines)
			continue
		}
		cases, err := caseMaps.Get(table)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range lines {
			if want := []rune(line); cases[want[0]] != [2]rune(want[1:]) {
				t.Errorf("%s: the cases of %q are %q, want %q", name, want[0], cases[want[0]], want[1:])
			}
		}
	}
}
