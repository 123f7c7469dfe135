package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var size = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?\s*$`)

// ParseSize reads a number of bytes. As in PostgreSQL, a kB is 1,024 of them.
func ParseSize(text string) (int64, error) {
	if parts := size.FindStringSubmatch(normalized(text)); parts != nil {
		n, err := strconv.ParseFloat(parts[1], 64)
		if parts[2] != "" {
			n *= float64(int64(1024) << (10 * strings.Index("kmgt", parts[2])))
		}
		if err == nil && n >= 1<<20 && n < 1<<60 {
			return int64(n), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size of at least 1MB, such as 512MB or 2GB", text)
}
