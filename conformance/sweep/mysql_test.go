package sweep

import (
	"database/sql"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/testdb"
)

// mysqlKey declares each table's key, and so covers the attributes that make one.
const mysqlKey = "int not null auto_increment unique key"

func newMySQL(t *testing.T) *server {
	db := testdb.MySQL(t)
	s := &server{name: "mysql", dialect: "mysql", forms: "mysql_forms.txt", url: db.URL, db: openMySQL(t, db), key: mysqlKey}
	// Only a lenient session stores zero dates, and an ENUM's invalid value.
	s.insert = "INSERT IGNORE"
	noPad := "utf8mb4_0900_bin"
	if strings.Contains(column(t, s.db, "SELECT version()")[0], "MariaDB") {
		s.name, noPad = "mariadb", "utf8mb4_nopad_bin"
	}
	covered, words := map[string]bool{}, strings.Fields(mysqlKey)
	var texts []string
	for _, d := range readTypes(t, "mysql_types.txt") {
		name, err := dataType(t, s.db, d.declaration)
		if err != nil {
			if !d.optional {
				t.Errorf("type %s: %v", d.declaration, err)
			}
			continue
		}
		if d.declaration == "varchar(12)" {
			texts = d.samples
		}
		covered[name], d.names = true, []string{name}
		words = append(words, strings.Fields(d.declaration)...)
		s.types = append(s.types, d)
	}
	types, attributes := declarable(t, s.db)
	for _, name := range types {
		if !covered[name] {
			t.Errorf("type %s has no sample", name)
		}
	}
	for _, name := range attributes {
		if !slices.Contains(words, name) {
			t.Errorf("attribute %s has no sample", name)
		}
	}
	collations := collatedTypes(t, s.db, texts, noPad)
	t.Logf("the server has the types %s, the attributes %s, and %d collations", types, attributes, len(collations))
	s.types, s.listed = append(s.types, collations...), len(types)+len(attributes)+len(collations)
	return s
}

// openMySQL reads times as a member does.
func openMySQL(t *testing.T, db *testdb.Database) *sql.DB {
	u, err := url.Parse(db.URL)
	check(t, err)
	cfg := mysql.NewConfig()
	cfg.User, cfg.Net, cfg.Addr, cfg.DBName, cfg.ParseTime = u.User.Username(), "tcp", u.Host, db.Name, true
	cfg.Passwd, _ = u.User.Password()
	return open(t, "mysql", cfg.FormatDSN())
}

// dataType is the server's name for the type of a declaration.
func dataType(t *testing.T, db *sql.DB, declaration string) (string, error) {
	conn, err := db.Conn(t.Context())
	check(t, err)
	defer conn.Close()
	if _, err := conn.ExecContext(t.Context(), "CREATE TEMPORARY TABLE trial (k int, v "+declaration+")"); err != nil {
		return "", err
	}
	described, err := read(t.Context(), conn, "SHOW COLUMNS FROM trial LIKE 'v'")
	check(t, err)
	_, err = conn.ExecContext(t.Context(), "DROP TEMPORARY TABLE trial")
	return word.FindString(cell(described[0][1])), err
}

// declarable tries each word that the server knows as a type and as an attribute,
// since no table lists those. Its help is the only place that names the spatial types.
func declarable(t *testing.T, db *sql.DB) (types, attributes []string) {
	known := slices.Concat(column(t, db, "SELECT word FROM information_schema.keywords"), column(t, db, "SELECT name FROM mysql.help_topic"),
		column(t, db, "SELECT plugin_name FROM information_schema.plugins WHERE plugin_type = 'DATA TYPE'"))
	words := word.FindAllString(strings.ToLower(strings.Join(known, " ")), -1)
	slices.Sort(words)
	for _, w := range slices.Compact(words) {
		for _, declaration := range []string{w, w + "(1)", w + "('a')"} {
			if name, err := dataType(t, db, declaration); err == nil {
				types = append(types, name)
				break
			}
		}
		// A word that only continues a type's name, such as VARYING, is no attribute.
		for _, base := range []string{"int ", "varchar(1) "} {
			if _, err := dataType(t, db, base+w); err == nil {
				attributes = append(attributes, w)
				break
			}
		}
	}
	slices.Sort(types)
	return slices.Compact(types), attributes
}

func collatedTypes(t *testing.T, db *sql.DB, texts []string, noPad string) (types []*columnType) {
	// MariaDB gives the collations that several character sets share their full names here.
	const list = "SELECT %s, character_set_name FROM information_schema.collation_character_set_applicability ORDER BY 2, 1"
	collations, err := read(t.Context(), db, fmt.Sprintf(list, "full_collation_name"))
	if err != nil {
		collations, err = read(t.Context(), db, fmt.Sprintf(list, "collation_name"))
	}
	check(t, err)
	held := map[string][]string{}
	for _, row := range collations {
		name, charset := cell(row[0]), cell(row[1])
		if held[charset] == nil {
			for _, text := range texts {
				if back := column(t, db, fmt.Sprintf("SELECT CONVERT(CONVERT(%s USING `%s`) USING utf8mb4)", text, charset)); back[0] == unquote(text) {
					held[charset] = append(held[charset], text)
				}
			}
		}
		d := &columnType{declaration: "varchar(12) collate `" + name + "`", samples: held[charset], names: []string{charset}, minor: true}
		if !strings.HasSuffix(name, "_ci") {
			d.byCodePoint = "(CONVERT(%s USING utf8mb4) COLLATE " + noPad + ")"
		}
		types = append(types, d)
	}
	return types
}
