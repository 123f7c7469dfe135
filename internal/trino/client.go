// Package trino writes SQL for Trino, and runs it through the client that the
// application has imported. It writes only what Trino computes as we do.
package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/value"
)

// Name is the name of the client's driver, and the name of Trino in reports.
const Name = "trino"

// Client is one Trino cluster. It is safe for concurrent use.
type Client struct {
	db *sql.DB
	// Catalogs maps each member's name to its catalog in Trino.
	Catalogs map[string]string
	secrets  *strings.Replacer
}

// New returns a client that has not connected yet. It returns nil if cfg has no engine.
func New(cfg config.Config) (*Client, error) {
	if cfg.Engine == "" {
		return nil, nil
	}
	kind, dsn, _ := strings.Cut(cfg.Engine, ":")
	u, err := url.Parse(dsn)
	switch {
	case !strings.EqualFold(kind, Name) || err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("the engine is trino: and then its client's URL, as in trino:https://app@trino1:8443")
	case !slices.Contains(sql.Drivers(), Name):
		return nil, errors.New(`the engine needs Trino's client: add import _ "github.com/trinodb/trino-go-client/trino"`)
	}
	secrets := []string{dsn, "the engine's DSN"}
	password, _ := u.User.Password()
	for _, secret := range []string{password, url.QueryEscape(password), u.Query().Get("accessToken"), u.Query().Get("extra_credentials")} {
		if secret != "" {
			secrets = append(secrets, secret, "***")
		}
	}
	c := &Client{Catalogs: map[string]string{}, secrets: strings.NewReplacer(secrets...)}
	for _, m := range cfg.Members {
		c.Catalogs[m.Name] = cmp.Or(m.Catalog, m.Name)
	}
	if c.db, err = sql.Open(Name, dsn); err != nil {
		return nil, c.wrap(err)
	}
	return c, nil
}

// Close closes the connections. It does nothing on a nil Client.
func (c *Client) Close() error {
	if c == nil {
		return nil
	}
	return c.wrap(c.db.Close())
}

// failure is an error of the client, without the secrets of its DSN.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return Name + ": " + f.text }

func (f failure) Unwrap() error { return f.cause }

func (c *Client) wrap(err error) error {
	if err == nil {
		return nil
	}
	return failure{c.secrets.Replace(err.Error()), err}
}

// Query is a statement whose columns are all written by Writer.Delivered.
type Query struct {
	SQL   string
	Types []value.Type
}

// Rows is a Query's result, as an exec.Iterator.
type Rows struct {
	client *Client
	query  *Query
	rows   *sql.Rows
	span   *telemetry.Span
	cancel context.CancelFunc
	// Count is how many rows have been read.
	Count int
}

// Run starts q.
func (c *Client) Run(ctx context.Context, q *Query) (_ *Rows, err error) {
	r := &Rows{client: c, query: q, span: telemetry.Member(ctx, Name, Name, syntax.Postgres, q.SQL)}
	ctx, r.cancel = context.WithCancel(ctx)
	if r.rows, err = c.db.QueryContext(ctx, q.SQL); err != nil { //nolint:rowserrcheck // Next checks it.
		r.cancel()
		r.span.End(0, err)
		return nil, c.wrap(err)
	}
	return r, nil
}

// Next returns the next batch, or nil at the end.
func (r *Rows) Next() (*value.Batch, error) {
	b, err := r.fill()
	if err != nil || b.N == 0 {
		r.span.End(r.Count, err)
		return nil, r.client.wrap(err)
	}
	r.Count += b.N
	return b, nil
}

func (r *Rows) fill() (*value.Batch, error) {
	const mostBytes = 4 << 20
	types := r.query.Types
	b, row := value.NewBatch(types, 0), make([]value.Value, len(types))
	// A query that needs no column still has one.
	cells := make([]sql.NullString, max(1, len(types)))
	targets := make([]any, len(cells))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for bytes := 0; b.N < value.BatchRows && bytes < mostBytes && r.rows.Next(); {
		err := r.rows.Scan(targets...)
		if err != nil {
			return nil, err
		}
		for i, t := range types {
			bytes += len(cells[i].String)
			if !cells[i].Valid {
				row[i] = value.Value{}
			} else if row[i], err = decode(t, cells[i].String); err != nil {
				return nil, err
			}
		}
		b.AppendRow(row)
	}
	return b, r.rows.Err()
}

func decode(t value.Type, text string) (value.Value, error) {
	if t.Kind == value.Text {
		return value.OfText(text), nil
	}
	v, err := value.Parse(value.Type{Kind: t.Kind, Size: t.Size}, text)
	if err != nil {
		return v, fmt.Errorf("a result is no %s: %w", t, err)
	}
	return v, nil
}

// Close stops the query.
func (r *Rows) Close() {
	// The client tells the server as it closes, and needs its context for that.
	r.rows.Close()
	r.cancel()
	r.span.End(r.Count, nil)
}
