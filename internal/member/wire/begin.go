package wire

import (
	"context"
	"database/sql/driver"
)

type beginKey struct{}

// BeginBy makes BeginTx send script in place of the driver's BEGIN, so that the transaction's first
// statements cost no round trip. It is for transactions that only read.
func BeginBy(ctx context.Context, script string) context.Context {
	return context.WithValue(ctx, beginKey{}, script)
}

// begin starts a transaction on d, by ctx's script if it has one.
func begin(ctx context.Context, d Driver, options driver.TxOptions) (driver.Tx, error) {
	script, ok := ctx.Value(beginKey{}).(string)
	if !ok {
		return d.BeginTx(unwatched, options)
	}
	tx := scriptedTx{d}
	if err := tx.send(script); err != nil {
		_ = tx.Rollback() // If it fails, the connection is lost, and the transaction with it.
		return nil, err
	}
	return tx, nil
}

type scriptedTx struct{ d Driver }

func (t scriptedTx) send(text string) error {
	_, err := t.d.ExecContext(unwatched, text, nil)
	return err
}

func (t scriptedTx) Commit() error { return t.send("COMMIT") }

func (t scriptedTx) Rollback() error { return t.send("ROLLBACK") }
