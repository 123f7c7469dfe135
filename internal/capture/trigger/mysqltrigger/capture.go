package mysqltrigger

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// unsealed is the batch of a new log row, and lies after every position.
const unsealed = "9223372036854775807"

// changeLog is the capture of one member. Its positions are batch numbers. Transactions have no
// visible id and log ids commit out of order, so polls seal committed rows into batches.
type changeLog struct {
	trigger.Manager
	installer *installer
	last      lastPoll
}

// New returns the capture of one member.
func New(m *member.Member) capture.Capture {
	in := &installer{db: m.DB, zone: m.GivenZone}
	return &changeLog{
		installer: in,
		Manager: trigger.Manager{
			Member:     m,
			Installer:  in,
			Migrations: trigger.Migrations{trigger.KeepObjects},
			Ledger:     trigger.Ledger{Prefix: "_mediator_", Now: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"},
		},
	}
}

func (*changeLog) BlocksDDL() bool { return false }

// inlineValue spares polls the round trips of a prepared statement.
func inlineValue(v value.Value) string {
	if v.Kind == value.Int {
		return strconv.FormatInt(v.Int, 10)
	}
	return mysql.InlineText(v.Str)
}

func (c *changeLog) Fence(since capture.Position, wants []capture.Want, a capture.Allowance) capture.Fence {
	return c.fence(since, wants, a)
}

func (c *changeLog) fence(since capture.Position, wants []capture.Want, a capture.Allowance) logFence {
	return logFence{trigger.LogReader{Member: c.Member, Wants: wants, Format: imageFormat, Allowed: a}, since, c}
}

// imageSQL writes a row's image: a field and then a comma for each column. The image is NULL when
// it is too long.
func imageSQL(t *schema.Table, row string) string {
	return joinFields(t, func(c schema.Column) string { return fieldSQL(c, row+"."+mysql.Quote(c.Name)) })
}

func joinFields(t *schema.Table, field func(schema.Column) string) string {
	parts := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		parts[i] = field(c)
	}
	return "CONCAT(" + strings.Join(parts, ", ',', ") + ", ',')"
}

// fieldSQL writes a field: n for NULL, v and a value's text, or x and its bytes in hexadecimal.
func fieldSQL(c schema.Column, ref string) string {
	switch c.Type.Kind {
	case value.Text, value.JSON:
		return fmt.Sprintf("IF(%s IS NULL, 'n', CONCAT('x', HEX(CONVERT(%s USING utf8mb4))))", ref, mysql.ReadExpr(c, ref))
	case value.Bytes, value.Opaque:
		return fmt.Sprintf("IF(%s IS NULL, 'n', CONCAT('x', HEX(CONCAT(%s))))", ref, mysql.ReadExpr(c, ref))
	case value.Float: // MySQL prints all 17 digits of a long number only in JSON.
		return fmt.Sprintf("IF(%s IS NULL, 'n', CONCAT('v', JSON_EXTRACT(JSON_ARRAY(%s), '$[0]')))", ref, mysql.ReadExpr(c, ref))
	}
	return fmt.Sprintf("IFNULL(CONCAT('v', %s), 'n')", mysql.ReadExpr(c, ref))
}

var imageFormat = trigger.ImageFormat{Cut: trigger.CutCommas, Field: imageField, Decode: mysql.Decode}

func imageField(field string) (any, error) {
	switch {
	case field == "n":
		return nil, nil
	case strings.HasPrefix(field, "v"):
		return []byte(field[1:]), nil
	case strings.HasPrefix(field, "x"):
		return hex.DecodeString(field[1:])
	}
	return nil, trigger.ErrImage
}
