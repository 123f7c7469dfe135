package typing

import (
	"errors"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func TestUnsupportedIsToldFromWrong(t *testing.T) {
	names := map[string]*expr.Expr{"o": expr.Column(0, value.Type{Kind: value.Opaque, Name: "inet"}), "s": expr.Column(1, textType)}
	for _, c := range []struct {
		dialect     syntax.Dialect
		unsupported bool
		texts       string
	}{
		{syntax.Postgres, true, `soundex(s); lower(1); o = o; -o; o::text; s::inet; s::int[]; s COLLATE "x y"; o LIKE s; coalesce(o, s)`},
		{syntax.MySQL, true, `soundex(s); o + 1; concat(o); CAST(s AS YEAR); s + INTERVAL '1 2' DAY_MICROSECOND`},
		{syntax.Postgres, true, `now() AT TIME ZONE 'CET'; now() AT TIME ZONE '+02'; now() AT TIME ZONE 'Mars/Olympus'; to_char(now(), 'TMMonth'); to_char(now(), 'J'); ` +
			`to_char(1, '999PR'); to_date(s, 'IYYY-IW'); format('%I', s); encode(s::bytea, 'escape'); s ~ '(?=x)'; o -> 'k'; o @> '{x}'; s::jsonb - 'k'; jsonb_pretty('1')`},
		{syntax.MySQL, true, `json_extract(s, '$**.k'); json_value(s, '$[*]'); json_extract(s, '$.a', '$.b'); convert_tz(now(), '+00:00', 'Europe/Paris'); ` +
			`convert_tz(now(), 'SYSTEM', '+00:00'); str_to_date(s, s); str_to_date(s, '%j'); sha2(s, 1); CAST(s AS JSON); s REGEXP '(x)\\1'`},
		{syntax.Postgres, false, `'x'::int; NOT s; coalesce(s, 1)`},
	} {
		for _, text := range list(c.texts) {
			_, err := binder{Builder: Builder{Dialect: c.dialect}, names: names}.settled(parseExpr(t, c.dialect, text))
			if err == nil || errors.Is(err, expr.ErrUnsupported) != c.unsupported {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestFailWaitsForItsRow(t *testing.T) {
	b := binder{Builder: Builder{Dialect: syntax.Postgres}, names: map[string]*expr.Expr{"n": expr.Column(0, value.Int8Type), "f": expr.Fail("too many", value.Int8Type)}}
	if e := b.must(t, "f + 1"); e.IsConstant() || !e.CanFail() {
		t.Errorf("%s passes for harmless", e.Key())
	}
	e := b.must(t, "CASE WHEN n > 1 THEN f + 1 ELSE n END")
	for n, fails := range map[int64]bool{1: false, 2: true} {
		_, err := e.Eval(&expr.Env{}, &value.Batch{N: 3, Cols: []*value.Vector{value.Repeat(value.Int, value.OfInt(n), 3)}})
		if (err != nil) != fails || fails && err.Error() != "too many" {
			t.Errorf("n = %d: %v", n, err)
		}
	}
}
