// Package digest makes the short texts by which stored things are known again.
// They are part of the stored formats, so the function must never change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// Of is 32 hexadecimal digits that stand for a list of texts.
func Of(parts ...string) string {
	var all []byte
	for _, part := range parts {
		all = append(strconv.AppendInt(all, int64(len(part)), 10), ':')
		all = append(all, part...)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:16])
}
