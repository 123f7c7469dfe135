package kernel

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/value"
)

var encodingFunctions = map[string]Function{
	"md5":    digest(md5.New),
	"sha1":   digest(sha1.New),
	"sha224": digest(sha256.New224),
	"sha256": digest(sha256.New),
	"sha384": digest(sha512.New384),
	"sha512": digest(sha512.New),
	"crc32":  Infallible(func(c *Call) value.Value { return value.OfInt(int64(crc32.ChecksumIEEE([]byte(c.Str(0))))) }),
	"encode": {PatternArg: 2, Run: encode},
	"decode": {PatternArg: 2, Run: decode},
	"to_hex": Infallible(func(c *Call) value.Value {
		spare := 64 - 8*max(Width(c.Site.ArgType(0)), 4)
		return value.OfText(strconv.FormatUint(uint64(c.Args[0].Int)<<spare>>spare, 16))
	}),
	"mysql_hex": Infallible(func(c *Call) value.Value {
		if v := c.Args[0]; IsNumber(v.Kind) {
			return value.OfText(fmt.Sprintf("%X", BitsOf(v)))
		}
		return value.OfText(fmt.Sprintf("%X", c.Str(0)))
	}),
	"mysql_unhex": Infallible(func(c *Call) value.Value {
		b, err := hex.DecodeString(strings.Repeat("0", len(c.Str(0))%2) + c.Str(0))
		if err != nil {
			return value.Value{}
		}
		return value.OfBytes(string(b))
	}),
	"to_base64": textMap(func(s string) string { return strings.TrimSuffix(base64Lines(s), "\n") }),
}

// digest makes a hash function. It returns bytes, or their hexadecimal digits if the
// call's type is text.
func digest(newHash func() hash.Hash) Function {
	return Infallible(func(c *Call) value.Value {
		h := newHash()
		h.Write([]byte(c.Str(0)))
		if c.Result.Kind == value.Text {
			return value.OfText(hex.EncodeToString(h.Sum(nil)))
		}
		return value.OfBytes(string(h.Sum(nil)))
	})
}

// base64Lines encodes s in base64, with a line break after each full line.
func base64Lines(s string) string {
	const bytesPerLine = 57
	var out []byte
	for ; len(s) >= bytesPerLine; s = s[bytesPerLine:] {
		out = append(base64.StdEncoding.AppendEncode(out, []byte(s[:bytesPerLine])), '\n')
	}
	return string(base64.StdEncoding.AppendEncode(out, []byte(s)))
}

func badEncoding(name string) error { return Unsupportedf("the encoding %.80q is not supported", name) }

func encode(c *Call) (value.Value, error) {
	switch strings.ToLower(c.Str(1)) {
	case "hex":
		return value.OfText(hex.EncodeToString([]byte(c.Str(0)))), nil
	case "base64":
		return value.OfText(base64Lines(c.Str(0))), nil
	case "escape":
		return value.OfText(escapeBytes(c.Str(0))), nil
	}
	return value.Value{}, badEncoding(c.Str(1))
}

func decode(c *Call) (value.Value, error) {
	switch strings.ToLower(c.Str(1)) {
	case "hex":
		return value.Parse(value.BytesType, `\x`+c.Str(0))
	case "base64":
		b, err := base64.StdEncoding.DecodeString(strings.NewReplacer(" ", "", "\t", "").Replace(c.Str(0)))
		return value.OfBytes(string(b)), err
	case "escape":
		if strings.HasPrefix(c.Str(0), `\x`) {
			return value.Value{}, errors.New("invalid input syntax for type bytea")
		}
		return value.Parse(value.BytesType, c.Str(0))
	}
	return value.Value{}, badEncoding(c.Str(1))
}

func escapeBytes(s string) string {
	var out []byte
	for _, b := range []byte(s) {
		switch {
		case b == 0 || b >= utf8.RuneSelf:
			out = fmt.Appendf(out, `\%03o`, b)
		case b == '\\':
			out = append(out, b, b)
		default:
			out = append(out, b)
		}
	}
	return string(out)
}

var bytesFunctions = map[string]Function{
	"convert_utf8": {PatternArg: 2, Run: convertUTF8},
	"bytes_substr": {Run: func(c *Call) (value.Value, error) {
		const far = 1 << 40
		s, start, count := c.Str(0), min(max(c.Args[1].Int, -far), far), min(c.IntOr(2, 2*far), 2*far)
		if count < 0 {
			return value.Value{}, errors.New("negative substring length not allowed")
		}
		offset := func(position int64) int64 { return min(max(position-1, 0), int64(len(s))) }
		return value.OfBytes(s[offset(start):offset(start+count)]), nil
	}},
	"bytes_position": Infallible(func(c *Call) value.Value { return value.OfInt(int64(strings.Index(c.Str(0), c.Str(1)) + 1)) }),
	"get_byte": {Run: func(c *Call) (value.Value, error) {
		s, at := c.Str(0), c.Args[1].Int
		if at < 0 || at >= int64(len(s)) {
			return value.Value{}, fmt.Errorf("index %d out of valid range, 0..%d", at, len(s)-1)
		}
		return value.OfInt(int64(s[at])), nil
	}},
}

var utf8Name = regexp.MustCompile(`^(?i:utf[-_]?8|unicode)$`)

// convertUTF8 is convert_from and convert_to.
func convertUTF8(c *Call) (value.Value, error) {
	switch s := c.Str(0); {
	case !utf8Name.MatchString(c.Str(1)):
		return value.Value{}, badEncoding(c.Str(1))
	case !utf8.ValidString(s) || strings.Contains(s, "\x00"):
		return value.Value{}, errors.New(`invalid byte sequence for encoding "UTF8"`)
	default:
		return c.Text(s), nil
	}
}
