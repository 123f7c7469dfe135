package mysql

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/member"
)

// channel is a row of SHOW REPLICA STATUS, by the column names that MariaDB has.
type channel map[string]string

var olderNames = strings.NewReplacer("Source", "Master", "Replica_", "Slave_")

const errSyntax = 1064

// ChannelStatements show a replica's channels. They are for MariaDB, for MySQL from 8.0.22, and for
// MySQL before that.
var ChannelStatements = []string{"SHOW ALL SLAVES STATUS", "SHOW REPLICA STATUS", "SHOW SLAVE STATUS"}

// ShowChannels runs the first of the statements that the server knows, and returns it too.
func ShowChannels(ctx context.Context, q member.Querier, statements []string) (channels []channel, statement string, err error) {
	for _, statement = range statements {
		if channels, err = readChannels(ctx, q, statement); ErrorNumber(err) != errSyntax {
			break
		}
	}
	return channels, statement, err
}

// ChannelsHidden reports whether an error of ShowChannels means that the server will not show them
// to this account.
func ChannelsHidden(err error) bool { return HasNumber(err, ErrPrivilegeDenied, errSyntax) }

func (*dialect) Replay(ctx context.Context, q member.Querier) (member.Replay, error) {
	asked := time.Now()
	channels, _, err := ShowChannels(ctx, q, ChannelStatements)
	if ChannelsHidden(err) {
		return guessReplay(ctx, q)
	}
	if err != nil || len(channels) == 0 {
		return member.Replay{}, err
	}
	var most time.Duration
	for _, c := range channels {
		lag, running := c.lag()
		if !running {
			return member.Replay{Replica: true, Remark: "its replication is stopped or has lost its source"}, nil
		}
		most = max(most, lag)
	}
	return member.Replay{Replica: true, Through: asked.Add(-most)}, nil
}

func (c channel) lag() (_ time.Duration, running bool) {
	seconds, err := strconv.Atoi(c["Seconds_Behind_Master"])
	if err != nil || c["Slave_IO_Running"] != "Yes" || c["Slave_SQL_Running"] != "Yes" {
		return 0, false
	}
	if seconds == 0 && c["Relay_Master_Log_File"] == c["Master_Log_File"] && c["Exec_Master_Log_Pos"] == c["Read_Master_Log_Pos"] {
		return 0, true
	}
	delay, _ := strconv.Atoi(c["SQL_Delay"]) // A server without the column has no delay.
	// The server counts whole seconds.
	return time.Duration(max(seconds, delay)+1) * time.Second, true
}

func readChannels(ctx context.Context, q member.Querier, statement string) ([]channel, error) {
	rows, err := q.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var channels []channel
	for rows.Next() {
		cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		c := channel{}
		for i, name := range names {
			c[olderNames.Replace(name)] = cells[i].String
		}
		channels = append(channels, c)
	}
	return channels, rows.Err()
}

// guessReplay goes by what any user may see: that the server is read-only, or
// in MariaDB, that it expects heartbeats of a source.
func guessReplay(ctx context.Context, q member.Querier) (member.Replay, error) {
	for _, statement := range []string{"SHOW GLOBAL VARIABLES LIKE 'read_only'", "SHOW GLOBAL STATUS LIKE 'Slave_heartbeat_period'"} {
		values, err := member.Collect(ctx, q, func(v *string) []any { return []any{new(string), v} }, statement)
		if err != nil {
			return member.Replay{}, err
		}
		if slices.ContainsFunc(values, func(v string) bool { return v != "OFF" && strings.Trim(v, "0.") != "" }) {
			return member.Replay{Replica: true, Guessed: true, Remark: "grant our user REPLICATION CLIENT, or in MariaDB, SLAVE MONITOR"}, nil
		}
	}
	return member.Replay{}, nil
}
