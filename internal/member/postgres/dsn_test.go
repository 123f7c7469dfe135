package postgres

import (
	"slices"
	"strings"
	"testing"

	"github.com/lib/pq"
)

func TestURLListsHosts(t *testing.T) {
	dsn, err := checkURL("postgres://app:a%2Cb@one:1,[::1],three:3/crm?port=7")
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := pq.NewConfig(dsn)
	want := []pq.ConfigMultihost{{Host: "::1", Port: 7}, {Host: "three", Port: 3}}
	if err != nil || cfg.Host != "one" || cfg.Port != 1 || cfg.Password != "a,b" || cfg.Database != "crm" || !slices.Equal(cfg.Multi, want) {
		t.Errorf("%s gives %+v, error %v", dsn, cfg, err)
	}
}

func FuzzCheckURL(f *testing.F) {
	for _, rest := range []string{"@a:1,b:2/db?sslmode=disable", "^@a,b", ",x/y@[::1]:5,b/db", "@a:1,"} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if _, err := checkURL("postgres://app:s3cret" + rest); err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("the error shows the password: %v", err)
		}
	})
}
