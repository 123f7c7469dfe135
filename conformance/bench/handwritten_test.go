package bench

import (
	"cmp"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// handWritten answers the shop's workloads as an application without the
// mediator would: batched lookups on prepared statements, joined through maps.
type handWritten struct {
	sales *sql.DB

	customerByID, customersByID, customerByEmail, customersByCountry, customerIDs, countries *sql.Stmt
	productsByID, productsByCategory, productIDs, categories, coupons                        *sql.Stmt
	ordersByCustomer, newestOrders, couponOrders, orderKeys, orderAmounts                    *sql.Stmt
}

type order struct {
	id, customer, product int64
	amount, status        string
	orderedAt             time.Time
}

const selectOrders = "SELECT id, customer_id, product_id, amount, status, ordered_at FROM orders "

func newHandWritten(t testing.TB, s fixture.Shop) *handWritten {
	crm, catalog, sales := poolOf(t, s.CRM), poolOf(t, s.Catalog), poolOf(t, s.Sales)
	prepare := func(db *sql.DB, query string) *sql.Stmt {
		stmt, err := db.Prepare(query)
		harness.Check(t, err)
		return stmt
	}
	return &handWritten{
		sales:              sales,
		customerByID:       prepare(crm, "SELECT id, name FROM customers WHERE id = $1"),
		customersByID:      prepare(crm, "SELECT id, name FROM customers WHERE id = ANY($1)"),
		customerByEmail:    prepare(crm, "SELECT id, name FROM customers WHERE email = $1"),
		customersByCountry: prepare(crm, "SELECT id, name FROM customers WHERE country = $1"),
		customerIDs:        prepare(crm, "SELECT id FROM customers"),
		countries:          prepare(crm, "SELECT id, country FROM customers"),
		productsByID:       prepare(catalog, "SELECT id, name FROM products WHERE id = ANY($1)"),
		productsByCategory: prepare(catalog, "SELECT id, name FROM products WHERE category = $1"),
		productIDs:         prepare(catalog, "SELECT id FROM products"),
		categories:         prepare(catalog, "SELECT id, category FROM products"),
		coupons:            prepare(catalog, "SELECT code, percent_off FROM coupons WHERE code = ANY($1)"),
		ordersByCustomer:   prepare(sales, selectOrders+"WHERE customer_id = ? ORDER BY id"),
		newestOrders:       prepare(sales, selectOrders+"ORDER BY id DESC LIMIT ?"),
		couponOrders: prepare(sales,
			"SELECT id, customer_id, coupon_code, amount FROM orders WHERE coupon_code IS NOT NULL ORDER BY id"),
		orderKeys:    prepare(sales, "SELECT customer_id, product_id FROM orders"),
		orderAmounts: prepare(sales, "SELECT customer_id, product_id, CAST(amount * 100 AS SIGNED) FROM orders"),
	}
}

func (h *handWritten) answerer(q question) answerer {
	return map[string]answerer{
		"W1": func(args []any) ([]harness.Row, error) { return h.history(h.customerByID, args[0]) },
		"W2": func(args []any) ([]harness.Row, error) { return h.history(h.customerByEmail, args[0]) },
		"W3": h.newest,
		"W4": h.discounts,
		"W5": h.count,
		"W6": h.revenue,
		"W7": h.filtered,
	}[q.name]
}

func (h *handWritten) history(find *sql.Stmt, key any) ([]harness.Row, error) {
	customers, err := lookUp[int64, string](find, key)
	if err != nil {
		return nil, err
	}
	var orders []order
	for id := range customers {
		if orders, err = readOrders(h.ordersByCustomer.Query(id)); err != nil {
			return nil, err
		}
	}
	products, err := lookUp[int64, string](h.productsByID, keysOf(orders, func(o order) int64 { return o.product }))
	return joinOrders(orders, customers, products), err
}

// newest counts on every order having its customer and product, which the
// mediator may not assume.
func (h *handWritten) newest(args []any) ([]harness.Row, error) {
	orders, err := readOrders(h.newestOrders.Query(args...))
	if err != nil {
		return nil, err
	}
	customers, err := lookUp[int64, string](h.customersByID, keysOf(orders, func(o order) int64 { return o.customer }))
	if err != nil {
		return nil, err
	}
	products, err := lookUp[int64, string](h.productsByID, keysOf(orders, func(o order) int64 { return o.product }))
	return joinOrders(orders, customers, products), err
}

func (h *handWritten) discounts([]any) ([]harness.Row, error) {
	var (
		o      order
		code   string
		orders []order
		codes  pq.StringArray
	)
	err := stream(h.couponOrders, func() {
		orders, codes = append(orders, o), append(codes, code)
	}, &o.id, &o.customer, &code, &o.amount)
	if err != nil {
		return nil, err
	}
	percents, err := lookUp[string, int64](h.coupons, codes)
	if err != nil {
		return nil, err
	}
	customers, err := lookUp[int64, string](h.customersByID, keysOf(orders, func(o order) int64 { return o.customer }))
	var rows []harness.Row
	for i, o := range orders {
		percent, hasCoupon := percents[codes[i]]
		if name, ok := customers[o.customer]; ok && hasCoupon {
			rows = append(rows, harness.Row{o.id, name, codes[i], percent, o.amount})
		}
	}
	return rows, err
}

func (h *handWritten) count([]any) ([]harness.Row, error) {
	var customer, product, n int64
	customers, products := map[int64]bool{}, map[int64]bool{}
	if err := stream(h.customerIDs, func() { customers[customer] = true }, &customer); err != nil {
		return nil, err
	}
	if err := stream(h.productIDs, func() { products[product] = true }, &product); err != nil {
		return nil, err
	}
	err := stream(h.orderKeys, func() {
		if customers[customer] && products[product] {
			n++
		}
	}, &customer, &product)
	return []harness.Row{{n}}, err
}

func (h *handWritten) revenue([]any) ([]harness.Row, error) {
	countries, err := lookUp[int64, string](h.countries)
	if err != nil {
		return nil, err
	}
	categories, err := lookUp[int64, string](h.categories)
	if err != nil {
		return nil, err
	}
	type group struct{ country, category string }
	type total struct{ orders, cents int64 }
	totals := map[group]*total{}
	var customer, product, cents int64
	err = stream(h.orderAmounts, func() {
		country, hasCustomer := countries[customer]
		category, hasProduct := categories[product]
		if !hasCustomer || !hasProduct {
			return
		}
		sum := totals[group{country, category}]
		if sum == nil {
			sum = new(total)
			totals[group{country, category}] = sum
		}
		sum.orders++
		sum.cents += cents
	}, &customer, &product, &cents)
	var rows []harness.Row
	for _, g := range slices.SortedFunc(maps.Keys(totals), func(a, b group) int {
		return cmp.Or(cmp.Compare(a.country, b.country), cmp.Compare(a.category, b.category))
	}) {
		sum := totals[g]
		rows = append(rows, harness.Row{g.country, g.category, sum.orders, fmt.Sprintf("%d.%02d", sum.cents/100, sum.cents%100)})
	}
	return rows, err
}

func (h *handWritten) filtered(args []any) ([]harness.Row, error) {
	customers, err := lookUp[int64, string](h.customersByCountry, args[0])
	if err != nil {
		return nil, err
	}
	products, err := lookUp[int64, string](h.productsByCategory, args[1])
	if err != nil {
		return nil, err
	}
	// Sorting here and naming the index keep the server from scanning the table.
	orders, err := readOrders(h.sales.Query(selectOrders + "FORCE INDEX (orders_product) WHERE product_id IN (" +
		listKeys(products) + ") AND customer_id IN (" + listKeys(customers) + ")"))
	slices.SortFunc(orders, func(a, b order) int { return cmp.Compare(a.id, b.id) })
	return joinOrders(orders, customers, products), err
}

func joinOrders(orders []order, customers, products map[int64]string) []harness.Row {
	var rows []harness.Row
	for _, o := range orders {
		customer, hasCustomer := customers[o.customer]
		if product, ok := products[o.product]; ok && hasCustomer {
			rows = append(rows, harness.Row{o.id, customer, product, o.amount, o.orderedAt, o.status})
		}
	}
	return rows
}

func keysOf(orders []order, key func(order) int64) pq.Int64Array {
	keys := make(pq.Int64Array, len(orders))
	for i, o := range orders {
		keys[i] = key(o)
	}
	return keys
}

func listKeys(names map[int64]string) string {
	keys := make([]string, 0, len(names))
	for id := range names {
		keys = append(keys, strconv.FormatInt(id, 10))
	}
	return strings.Join(keys, ",")
}

func readOrders(rows *sql.Rows, err error) ([]order, error) {
	var o order
	var orders []order
	err = scanEach(rows, err, func() { orders = append(orders, o) },
		&o.id, &o.customer, &o.product, &o.amount, &o.status, &o.orderedAt)
	return orders, err
}

// lookUp maps a query's first column to its second.
func lookUp[K comparable, V any](stmt *sql.Stmt, args ...any) (map[K]V, error) {
	var key K
	var value V
	found := map[K]V{}
	rows, err := stmt.Query(args...)
	return found, scanEach(rows, err, func() { found[key] = value }, &key, &value)
}

// stream scans each row of a statement into targets, and calls visit.
func stream(stmt *sql.Stmt, visit func(), targets ...any) error {
	rows, err := stmt.Query()
	return scanEach(rows, err, visit, targets...)
}

func scanEach(rows *sql.Rows, err error, visit func(), targets ...any) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
