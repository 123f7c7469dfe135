package sets

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var volatileFunctions = map[string]kernel.SetFunction{
	"random": volatile(func(*kernel.Call) value.Value {
		return value.OfFloat(rand.Float64()) //nolint:gosec // The servers' is no more secret.
	}),
	"clock_timestamp": volatile(func(*kernel.Call) value.Value { return value.OfTime(value.TimestampTZ, time.Now()) }),
	"gen_random_uuid": volatile(func(c *kernel.Call) value.Value { return c.Text(uuidText(randomUUID(), 4)) }),
	"mysql_uuid":      volatile(func(c *kernel.Call) value.Value { return c.Text(uuidText(timeUUID(), 1)) }),
}

func volatile(next func(*kernel.Call) value.Value) kernel.SetFunction {
	return kernel.SetFunction{Volatile: true, Open: func(c *kernel.Call) (kernel.NextRow, error) { return kernel.RowsOf(next(c)), nil }}
}

func randomUUID() (id [16]byte) {
	_, _ = cryptorand.Read(id[:]) // It never fails.
	return id
}

// timeUUID has the time, as MySQL's has, and random bits in place of a network card's address.
func timeUUID() [16]byte {
	const ticksBefore1970 = 122192928000000000
	id, ticks := randomUUID(), uint64(time.Now().UnixNano()/100+ticksBefore1970)
	binary.BigEndian.PutUint32(id[0:], uint32(ticks))
	binary.BigEndian.PutUint16(id[4:], uint16(ticks>>32))
	binary.BigEndian.PutUint16(id[6:], uint16(ticks>>48))
	id[10] |= 1
	return id
}

func uuidText(id [16]byte, version byte) string {
	id[6], id[8] = id[6]&0x0F|version<<4, id[8]&0x3F|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
