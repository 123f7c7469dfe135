package driver

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/config"
)

const schemeAdvice = "a member's DSN must start with its scheme or driver: postgres://app@db/crm, mysql:app@tcp(db)/sales or sqlite:geo.db"

// schemeless matches an entry that holds a driver's own DSN, with no driver before it.
var schemeless = regexp.MustCompile(`(?m)(^|;)\s*\w+\s*=\s*['"]?(host=|[^:;\s]*(:[^:;\s/][^:;\s]*)?@)`)

func parseDSN(dsn string) (Config, error) {
	var c Config
	entries, err := splitDSN(dsn)
	if err != nil && schemeless.MatchString(dsn) {
		return c, fmt.Errorf("%w; %s", err, schemeAdvice)
	}
	if err != nil {
		return c, err
	}
	for i, e := range entries {
		if strings.Contains(e.name, ".") {
			continue
		}
		if i > 0 && !strings.Contains(e.value, ":") {
			return c, fmt.Errorf("the entry after %s is neither a member (name=URL or name=driver:dsn) nor an option (mediator.key=value or member.key=value); %s",
				entries[i-1].name, schemeAdvice)
		}
		c.Members = append(c.Members, Member{Name: e.name, DSN: e.value})
	}
	seen := map[string]bool{}
	for _, e := range entries {
		owner, key, isOption := strings.Cut(strings.ToLower(e.name), ".")
		if !isOption {
			continue
		}
		switch at := slices.IndexFunc(c.Members, func(m Member) bool { return strings.EqualFold(m.Name, owner) }); {
		case seen[owner+"."+key]:
			err = errors.New("it is given twice")
		case owner == "mediator":
			err = setOption(&c, key, e.value)
		case at >= 0:
			err = setMemberOption(&c.Members[at], key, e.value)
		default:
			err = fmt.Errorf("there is no member %s", owner)
		}
		if err != nil {
			return c, fmt.Errorf("%s: %w", e.name, err)
		}
		seen[owner+"."+key] = true
	}
	return c, nil
}

func setOption(c *Config, key, value string) (err error) {
	switch key {
	case "dialect":
		c.Dialect = value
	case "default":
		c.Default = value
	case "store":
		c.Store = value
	case "engine":
		c.Engine = value
	case "multiwrite":
		c.Multiwrite = value
	case "readonly":
		c.ReadOnly, err = config.ParseSwitch(value)
	case "timezone":
		c.TimeZone = value
	case "collation":
		c.Collation = value
	case "memory":
		c.Memory, err = config.ParseSize(value)
	case "poll":
		c.Poll, err = positiveDuration(value)
	case "retention":
		c.Retention, err = positiveDuration(value)
	default:
		if !slices.Contains(config.Keys, key) {
			return fmt.Errorf("unknown option: the mediator's are dialect, default, store, memory, multiwrite, readonly, engine, poll, retention, timezone, collation, %s", strings.Join(config.Keys, ", "))
		}
		if c.Options != "" {
			c.Options += " AND "
		}
		c.Options += key + " = '" + strings.ReplaceAll(value, "'", "''") + "'"
		err = new(config.Options).Set(key, value)
	}
	return err
}

func positiveDuration(value string) (time.Duration, error) {
	d, err := config.ParseDuration(value)
	if err == nil && d == 0 {
		err = errors.New("it must be more than 0")
	}
	return d, err
}

func setMemberOption(m *Member, key, value string) (err error) {
	switch key {
	case "dialect":
		m.Dialect = value
	case "notify":
		m.Notify, err = config.ParseSwitch(value)
	case "trust_polls":
		m.TrustPolls, err = config.ParseSwitch(value)
	case "catalog":
		m.Catalog = value
	case "max_conns":
		if m.MaxConns, err = strconv.Atoi(value); err != nil || m.MaxConns < 0 {
			return fmt.Errorf("%q is not a number of connections", value)
		}
	case "max_lifetime":
		m.MaxLifetime, err = positiveDuration(value)
	case "max_idle_time":
		m.MaxIdleTime, err = positiveDuration(value)
	case "tables":
		m.Tables = splitTables(value)
	default:
		return errors.New("unknown option: a member's are dialect, notify, trust_polls, max_conns, max_lifetime, max_idle_time, tables and catalog")
	}
	return err
}

// splitTables splits at commas and spaces, but keeps a name with its columns.
func splitTables(list string) (tables []string) {
	start, depth := 0, 0
	for i, r := range list + "," {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case i == len(list), depth == 0 && r == ',',
			depth == 0 && unicode.IsSpace(r) && !strings.HasPrefix(strings.TrimSpace(list[i:]), "("):
			if table := strings.TrimSpace(list[start:i]); table != "" {
				tables = append(tables, table)
			}
			start = i + utf8.RuneLen(r)
		}
	}
	return tables
}
