// Package digest makes short hashes by which stored things are recognized later. The
// hashes are part of the stored formats, so the function must never change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// Of returns 32 hexadecimal digits that stand for a list of texts.
func Of(parts ...string) string {
	var all []byte
	for _, part := range parts {
		all = append(strconv.AppendInt(all, int64(len(part)), 10), ':')
		all = append(all, part...)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:16])
}
