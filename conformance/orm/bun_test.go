package orm

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/mysqldialect"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

type (
	bunCustomer struct {
		bun.BaseModel `bun:"table:customers,alias:c"`
		ID            int64 `bun:",pk,autoincrement"`
		Name, Email   string
		Active        bool
		Avatar        []byte
		CreatedAt     time.Time  `bun:",nullzero"`
		DeletedAt     time.Time  `bun:",soft_delete,nullzero"`
		Orders        []bunOrder `bun:"rel:has-many,join:id=customer_id"`
	}
	bunOrder struct {
		bun.BaseModel `bun:"table:orders,alias:o"`
		ID            int64 `bun:",pk,autoincrement"`
		CustomerID    int64
		Total         float64
		Customer      *bunCustomer `bun:"rel:belongs-to,join:customer_id=id"`
	}
)

func (c bunCustomer) String() string { return fmt.Sprint(c.Name, c.Orders) }

func (o bunOrder) String() string {
	if o.Customer != nil && o.Customer.ID != 0 {
		return fmt.Sprint(o.Total, " of ", o.Customer.Name)
	}
	return fmt.Sprint(o.Total)
}

func TestBun(t *testing.T) {
	t.Parallel()
	forShops(t, func(t *testing.T, s fixture.Spread) {
		var db *bun.DB
		if s.Dialect == harness.Postgres {
			db = bun.NewDB(s.DB, pgdialect.New())
		} else {
			db = bun.NewDB(s.DB, mysqldialect.New())
		}
		t.Run("reads", func(t *testing.T) { bunReads(t, db) })
		t.Run("CRUD", func(t *testing.T) { bunCRUD(t, s, db) })
		t.Run("upserts", func(t *testing.T) { bunUpserts(t, s, db) })
		t.Run("transactions", func(t *testing.T) { bunTransactions(t, s, db) })
	})
}

func bunReads(t *testing.T, db *bun.DB) {
	ctx := t.Context()
	var orders []bunOrder
	for page, want := range []string{"[5.5 of Ann 20 of Ann 7.25 of Bob]", "[1]"} {
		count, err := db.NewSelect().Model(&orders).Relation("Customer").Order("o.id").Limit(3).Offset(3 * int64(page)).ScanAndCount(ctx)
		harness.Check(t, err)
		harness.ExpectPrinted(t, fmt.Sprint(count, orders), "4 "+want)
	}
	var customers []bunCustomer
	byID := func(q *bun.SelectQuery) *bun.SelectQuery { return q.Order("id") }
	harness.Check(t, db.NewSelect().Model(&customers).Relation("Orders", byID).Order("id").Scan(ctx))
	harness.ExpectPrinted(t, customers, "[Ann[5.5 20] Bob[7.25] Cy[]]")

	customers = nil
	large := db.NewSelect().Model((*bunOrder)(nil)).Column("customer_id").Where("total > ?", 10)
	harness.Check(t, db.NewSelect().With("large", large).Model(&customers).Join("JOIN large ON large.customer_id = c.id").Scan(ctx))
	harness.ExpectPrinted(t, customers, "[Ann[]]")
	exists, err := db.NewSelect().Model(&customers).Where("id IN (?)", large).Where("name IN (?)", bun.List([]string{"Bob", awkwardName})).Exists(ctx)
	harness.Check(t, err)
	harness.ExpectPrinted(t, exists, "false")
	groups, err := db.NewSelect().Model(&customers).Column("name").Join("JOIN orders ON customer_id = c.id").Group("name").Count(ctx)
	harness.Check(t, err)
	harness.ExpectPrinted(t, groups, "2")
}

func bunCRUD(t *testing.T, s fixture.Spread, db *bun.DB) {
	ctx := t.Context()
	made := bunCustomer{Name: awkwardName, Email: "di@example.com", Active: true, Avatar: awkwardBytes, CreatedAt: awkwardTime.UTC()}
	harness.Affects(t, 1)(db.NewInsert().Model(&made).Exec(ctx))
	orders := []bunOrder{{CustomerID: made.ID, Total: 1.25}, {CustomerID: made.ID, Total: 2.5}}
	harness.Affects(t, 2)(db.NewInsert().Model(&orders).Exec(ctx))
	read := bunOrder{ID: orders[1].ID}
	harness.Check(t, db.NewSelect().Model(&read).Relation("Customer").WherePK().Where("customer.name = ?", awkwardName).Scan(ctx))
	if c := read.Customer; read.Total != 2.5 || !c.Active || string(c.Avatar) != string(made.Avatar) || !c.CreatedAt.Equal(awkwardTime) {
		t.Errorf("read %v and %#v, want %#v", read, c, made)
	}

	made.Name = "Di"
	harness.Affects(t, 1)(db.NewUpdate().Model(&made).WherePK().Exec(ctx))
	orders[0].Total, orders[1].Total = 3, 4
	// MariaDB 10.11 has no WITH before UPDATE.
	if s.Dialect == harness.Postgres {
		harness.Affects(t, 2)(db.NewUpdate().Model(&orders).Column("total").Bulk().Exec(ctx))
	} else {
		harness.Affects(t, 1)(db.NewUpdate().Model(&orders[1]).Column("total").WherePK().Exec(ctx))
	}
	harness.Affects(t, 1)(db.NewDelete().Model(&orders[0]).WherePK().Exec(ctx))
	s.Expect(t, "SELECT name, total FROM customers c JOIN orders ON customer_id = c.id WHERE c.id > 3", "Di|4.00")

	harness.Affects(t, 1)(db.NewDelete().Model(&made).WherePK().Exec(ctx))
	s.Member("crm").Direct().Expect(t, "SELECT name FROM customers WHERE deleted_at IS NOT NULL", "Di")
	harness.Affects(t, 1)(db.NewDelete().Model(&made).WherePK().ForceDelete().Exec(ctx))
}

func bunUpserts(t *testing.T, s fixture.Spread, db *bun.DB) {
	upsert := db.NewInsert().Model(&[]bunCustomer{{Name: "Anne", Email: "ann@example.com"}, {Name: "Ed", Email: "ed@example.com"}})
	if s.Dialect == harness.Postgres {
		upsert.On("CONFLICT (email) DO UPDATE").Set("name = EXCLUDED.name")
	} else {
		upsert.On("DUPLICATE KEY UPDATE").Set("name = VALUES(name)")
	}
	_, err := upsert.Exec(t.Context())
	harness.Check(t, err)
	s.Member("crm").Direct().Expect(t, "SELECT name FROM customers ORDER BY id", "Anne", "Bob", "Cy", "Ed")
	_, err = db.NewInsert().Model(&bunOrder{ID: 1, Total: 99}).Ignore().Exec(t.Context())
	harness.Check(t, err)
	s.Member("shop").Direct().Expect(t, "SELECT total FROM orders WHERE id = 1", "5.50")
}

func bunTransactions(t *testing.T, s fixture.Spread, db *bun.DB) {
	order := func(total float64, outcome error) func(context.Context, bun.Tx) error {
		return func(ctx context.Context, tx bun.Tx) error {
			harness.Affects(t, 1)(tx.NewInsert().Model(&bunOrder{CustomerID: 3, Total: total}).Exec(ctx))
			return outcome
		}
	}
	harness.Check(t, db.RunInTx(t.Context(), nil, func(ctx context.Context, tx bun.Tx) error {
		harness.ExpectError(t, "inner", tx.RunInTx(ctx, nil, order(1, errors.New("undo"))), "^undo$")
		harness.Check(t, tx.RunInTx(ctx, nil, order(2, nil)))
		var orders []bunOrder
		harness.Check(t, tx.NewSelect().Model(&orders).Relation("Customer").Where("customer.id = 3").Scan(ctx))
		harness.ExpectPrinted(t, orders, "[2 of Cy]")
		return nil
	}))
	s.Member("shop").Direct().Expect(t, "SELECT total FROM orders WHERE customer_id = 3", "2.00")
}
