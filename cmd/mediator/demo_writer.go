package main

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/driver"
)

const (
	customerTotal = `SELECT count(*), sum(o.amount)
FROM ` + shopJoin + `
WHERE c.id = 42
USING freshness = '1s'`
	// replaceOrder keeps the customer's count and total, but only if it is seen as a whole.
	replaceOrder = `BEGIN IMMEDIATE;
		DELETE FROM orders WHERE id = (SELECT min(id) FROM orders WHERE customer_id = 42);
		INSERT INTO orders (customer_id, product_id, amount) VALUES (42, abs(random()) % 500 + 1, 100);
		COMMIT`
	wantOrders, wantTotal = 5, 500
	demoAnswers           = 500
)

// checkUnderWriter checks many answers while another connection changes their rows.
func (d demo) checkUnderWriter(ctx context.Context, salesFile string) error {
	fmt.Fprintf(d.out, "# Another connection keeps replacing this customer's orders, one a transaction.\n"+
		"# The index lags behind it, yet every answer must be %d orders worth %d.\n\n%s;\n\n", wantOrders, wantTotal, customerTotal)
	sales, err := sql.Open("sqlite", salesFile)
	if err != nil {
		return err
	}
	defer sales.Close()

	var writes, scrubbed int
	read := make(chan struct{})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for ; ; writes++ {
			select {
			case <-read:
				return nil
			case <-time.After(2 * time.Millisecond):
			}
			if _, err := sales.ExecContext(ctx, replaceOrder); err != nil {
				return err
			}
		}
	})
	group.Go(func() error {
		defer close(read)
		for range demoAnswers {
			var report driver.Report
			var orders, total int
			if err := d.db.QueryRowContext(driver.WithReport(ctx, &report), customerTotal).Scan(&orders, &total); err != nil {
				return err
			}
			if orders != wantOrders || total != wantTotal {
				return fmt.Errorf("a wrong answer: %d orders worth %d", orders, total)
			}
			scrubbed += report.Scrubbed
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprintf(d.out, "    %d answers, all right, during %d write transactions.\n"+
		"    %d rows were scrubbed: put back as they were at the index's position.\n", demoAnswers, writes, scrubbed)
	return nil
}
