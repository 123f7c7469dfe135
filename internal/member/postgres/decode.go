package postgres

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

func (dialect) Verbatim(t value.Type) (asString, asBytes bool) {
	switch t.Kind {
	case value.Text, value.Bytes, value.JSON, value.Opaque:
		return !t.Padded, !t.Padded
	}
	return false, false
}

func (dialect) Decode(t value.Type, src any, into *value.Vector) error { return Decode(t, src, into) }

// Decode appends a driver's value, or a type's text output given as []byte.
// For bytea that means the hex form: raw bytes are Verbatim and never come here.
func Decode(t value.Type, src any, into *value.Vector) error {
	switch {
	case t.Padded:
		if s, ok := text(src); ok {
			into.AppendStr(strings.TrimRight(s, " "))
			return nil
		}
	case t.Kind == value.Bytes:
		if b, ok := src.([]byte); ok {
			raw, err := hex.AppendDecode(nil, bytes.TrimPrefix(b, []byte(`\x`)))
			into.AppendStr(string(raw))
			return err
		}
	case t.Kind == value.Interval, t.Kind == value.Float:
		if s, ok := text(src); ok && strings.HasPrefix(s, "x") {
			return decodeBinaryForm(t, s, into)
		}
	}
	return member.Decode(t, src, into)
}

func text(src any) (string, bool) {
	if b, ok := src.([]byte); ok {
		return string(b), true
	}
	s, ok := src.(string)
	return s, ok
}

// binaryForm selects a value in its binary form, which no setting affects.
func binaryForm(function, sql string) string {
	return "'x' || encode(" + function + "(" + sql + "), 'hex')"
}

func decodeBinaryForm(t value.Type, s string, into *value.Vector) error {
	b, err := hex.DecodeString(s[1:])
	switch be := binary.BigEndian; {
	case err == nil && t.Kind == value.Float && len(b) == 8:
		into.AppendFloat(math.Float64frombits(be.Uint64(b)))
	case err == nil && t.Kind == value.Interval && len(b) == 16:
		span := value.Span{Micros: int64(be.Uint64(b)), Days: int32(be.Uint32(b[8:])), Months: int32(be.Uint32(b[12:]))}
		if span.IsInfinite() {
			return fmt.Errorf("%w for type interval", value.ErrInfiniteInterval)
		}
		into.Append(value.Value{Kind: value.Interval, Span: span})
	default:
		return member.Mismatch(t, s)
	}
	return nil
}
