package pgtrigger

import (
	"strings"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member/postgres"
)

// imageType, followed by a number n, names a row type of n texts.
const imageType = "_mediator.image_"

var imageFormat = trigger.ImageFormat{Cut: cutRecord, Field: recordField, Decode: postgres.Decode}

// cutRecord cuts a row in its text form. Quoted fields double their quotes and
// backslashes.
func cutRecord(fields []string, text string) (_ []string, rest string, _ error) {
	if !strings.HasPrefix(text, "(") {
		return nil, "", trigger.ErrImage
	}
	start, quoted := 1, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ',':
			fields, start = append(fields, text[start:i]), i+1
		case c == ')':
			return append(fields, text[start:i]), text[i+1:], nil
		}
	}
	return nil, "", trigger.ErrImage
}

func recordField(field string) (any, error) {
	if field == "" {
		return nil, nil
	}
	if field[0] != '"' {
		return []byte(field), nil
	}
	plain := make([]byte, 0, len(field))
	for i := 1; i < len(field)-1; i++ {
		if field[i] == '"' || field[i] == '\\' {
			i++
		}
		plain = append(plain, field[i])
	}
	return plain, nil
}
