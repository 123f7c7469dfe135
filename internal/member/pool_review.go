package member

import (
	"context"
	"fmt"
	"io"

	"github.com/mediator/mediator/internal/member/gate"
)

// CapacityReporter is a Server whose database limits its connections.
type CapacityReporter interface {
	// Capacity asks for the limits and their use. firstRow runs a query and returns its first row.
	Capacity(firstRow func(query string) ([]string, error)) (gate.Capacity, error)
}

// ReviewPool reports problems with the member's connections, and with a pooler in front of it.
func (m *Member) ReviewPool(ctx context.Context) []Finding {
	d, ok := m.Server.(CapacityReporter)
	if !ok {
		return nil
	}
	m.LookForPooler(ctx)
	capacity, err := d.Capacity(func(query string) ([]string, error) {
		rows, err := TextRows(ctx, m.Pooled(), query)
		if err == nil && len(rows) == 0 {
			err = io.EOF
		}
		if err != nil {
			return nil, err
		}
		return rows[0], nil
	})
	switch {
	case m.pooler.Shares():
		return m.poolerFindings()
	case err != nil:
		return []Finding{{Advice: true, Text: fmt.Sprintf("the server does not tell its limit on connections, so set %s.max_conns: %v", m.Name, m.Wrap(err))}}
	}
	return m.limitFindings(capacity)
}

func (m *Member) poolerFindings() []Finding {
	found := []Finding{{Advice: true, Text: "it is behind a pooler in transaction mode, so a SET without LOCAL, a temporary table without ON COMMIT DROP, " +
		"a session's advisory lock, PREPARE and LISTEN are refused"}}
	if !m.pool.Wired {
		found = append(found, Finding{Advice: true, Text: "its driver may prepare statements that the pooler loses: give the member a postgres:// URL, " +
			"or add default_query_exec_mode=exec for pgx and binary_parameters=yes for lib/pq"})
	}
	if m.Notify {
		found = append(found, Finding{Text: fmt.Sprintf("%s.notify=on slows writers for nothing, since no notification comes through the pooler: "+
			"remove it, or use the server's own address or a pool in session mode", m.Name)})
	}
	return found
}

func (m *Member) limitFindings(c gate.Capacity) (found []Finding) {
	most := m.DB.Stats().MaxOpenConnections
	if most == 0 && !m.pool.Wired {
		remedy := "set " + m.Name + ".max_conns"
		if m.Borrowed() {
			remedy = "call SetMaxOpenConns on it"
		}
		found = append(found, Finding{Advice: true, Text: "its pool has no bound, and could take all of the server's connections: " + remedy})
	}
	for _, limit := range []struct {
		whose string
		gate.Usage
	}{{"the server", c.Server}, {"the user", c.User}, {"the database", c.Database}} {
		switch {
		case limit.Limit == 0:
		case most >= limit.Limit:
			found = append(found, Finding{Advice: true, Text: fmt.Sprintf("its pool may take %d connections and %s is allowed %d, "+
				"which leaves other clients no room: lower max_conns to %d", most, limit.whose, limit.Limit, gate.Share(limit.Limit, 0))})
		case limit.Used*10 >= limit.Limit*9:
			found = append(found, Finding{Advice: true, Text: fmt.Sprintf("%d of the %d connections that %s is allowed are in use, "+
				"so statements may have to wait: raise that limit", limit.Used, limit.Limit, limit.whose)})
		}
	}
	return found
}
