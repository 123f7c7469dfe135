package mysqltrigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
)

// This file keeps capture away from servers that writes reach without firing
// triggers: replicas and the nodes of clusters.

// replicaSignSQL is read_only, a space, and on MariaDB the last transactions that the
// server took from another. It leaves out wsrep_on, which not every build has.
const replicaSignSQL = "CONCAT(@@global.read_only, ' ' /*M! , @@global.gtid_slave_pos */)"

const (
	useLive    = "use live joins and snapshots without history"
	usePrimary = "connect to the primary, or " + useLive
	// monitorGrants let an account see the channels.
	monitorGrants = "REPLICATION CLIENT, or in MariaDB, SLAVE MONITOR"
)

const roleVariablesSQL = `SHOW GLOBAL VARIABLES WHERE variable_name IN
	('read_only', 'innodb_read_only', 'wsrep_on', 'wsrep_provider', 'group_replication_group_name')`

// These have a row if the server looks like a replica to an account that may not see the channels.
const (
	// A heartbeat period shows the default channel, even stopped. A named one that is
	// stopped shows only in that the server's last transaction came from another.
	mariaDBTracesSQL = `SHOW GLOBAL STATUS WHERE variable_name IN ('Slave_heartbeat_period', 'Slaves_running') AND value + 0 > 0
		OR variable_name = 'Uptime' AND @@global.gtid_slave_pos <> '' AND @@global.gtid_slave_pos = @@global.gtid_current_pos`
	// The counters start anew with the server. The threads show only with PROCESS.
	mysqlTracesSQL = `SHOW GLOBAL STATUS WHERE variable_name IN ('Com_change_replication_source', 'Com_change_master',
		'Com_replica_start', 'Com_slave_start', 'Com_group_replication_start') AND value <> '0'
		OR variable_name = 'Uptime' AND EXISTS (SELECT 1 FROM information_schema.processlist
			WHERE user = 'system user' AND state REGEXP 'source|master|relay log|coordinator')`
)

// role is what the last checks found about whether a server is a primary.
type role struct {
	mu sync.Mutex
	// sign is the last value of replicaSignSQL that a poll has checked, if any.
	sign string
	// probe is a statement that has no rows while the server stays a primary. It is empty unless
	// the last check found a primary.
	probe string
}

func (r *role) setProbe(probe string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.probe = probe
}

// note records a sign, and returns the previous sign and the probe.
func (r *role) note(sign string) (last, probe string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, r.sign = r.sign, sign
	return last, r.probe
}

// checkPrimary is like requirePrimary, for polls, which bring the value of replicaSignSQL. While
// nothing changes it sends one statement. It also fails, once, if the server has replicated since
// the last call, whatever the server's role is now.
func (in *installer) checkPrimary(ctx context.Context, q member.Querier, sign string) error {
	last, probe := in.role.note(sign)
	if sign == last && probe != "" {
		rows, err := member.TextRows(ctx, q, probe)
		if len(rows) == 0 && !mysql.ChannelsHidden(err) {
			return err
		}
	}
	err := in.requirePrimary(ctx, q)
	if last != "" && replicated(sign) != replicated(last) && !errors.Is(err, member.ErrReplica) {
		return fmt.Errorf("%w: the server has replicated since the last poll, which fires no triggers; if it goes on, %s", member.ErrReplica, usePrimary)
	}
	return err
}

func replicated(sign string) string {
	_, transactions, _ := strings.Cut(sign, " ")
	return transactions
}

// requirePrimary fails with member.ErrReplica unless all writes fire triggers, as far as the server tells.
func (in *installer) requirePrimary(ctx context.Context, q member.Querier) error {
	found, err := in.askRole(ctx, q)
	return cmp.Or(found.err(), err)
}

// requireWritable is like requirePrimary, but lets the nodes of a cluster pass, so that capture can
// be removed from them.
func (in *installer) requireWritable(ctx context.Context, q member.Querier) error {
	found, err := in.askRole(ctx, q)
	if found.writable {
		return err
	}
	return cmp.Or(found.err(), err)
}

// verdict is what a server tells of its role.
type verdict struct {
	// refusal says why the server is not a primary, and what to do about it.
	refusal string
	// writable is set if our writes do it no harm.
	writable bool
	// guessed is set if the account may not see the channels.
	guessed bool
	probe   string
}

func (v verdict) err() error {
	if v.refusal == "" {
		return nil
	}
	return fmt.Errorf("%w: %s", member.ErrReplica, v.refusal)
}

// askRole asks whether the server is a primary. It leaves a probe for the next poll, or none if
// that poll must ask in full.
func (in *installer) askRole(ctx context.Context, q member.Querier) (verdict, error) {
	found, err := in.askChannels(ctx, q)
	var rows [][]string
	if err == nil {
		rows, err = member.TextRows(ctx, q, roleVariablesSQL)
	}
	variables := map[string]string{}
	for _, row := range rows {
		variables[row[0]] = row[1]
	}
	if found.refusal == "" && (isOn(variables["read_only"]) || isOn(variables["innodb_read_only"])) {
		found.refusal = "the server is read-only, and capture writes to it; connect to the primary, with read_only off, or " + useLive
	}
	found.writable = err == nil && found.refusal == ""
	if cluster := clusterOf(variables); cluster != "" {
		found.refusal = "the server is a node of " + cluster + ", and the writes of other nodes fire no triggers; " + useLive
	}
	if err != nil || found.refusal != "" {
		found.probe = ""
	}
	in.role.setProbe(found.probe)
	return found, err
}

func isOn(variable string) bool { return variable != "" && variable != "OFF" }

func clusterOf(variables map[string]string) string {
	switch {
	case isOn(variables["wsrep_on"]) && variables["wsrep_provider"] != "none":
		return "a Galera cluster"
	case variables["group_replication_group_name"] != "":
		return "Group Replication"
	}
	return ""
}

func (in *installer) askChannels(ctx context.Context, q member.Querier) (verdict, error) {
	mariaDB, err := in.mariaDB(ctx, q)
	if err != nil {
		return verdict{}, err
	}
	statements, traces := mysql.ChannelStatements[1:], mysqlTracesSQL
	if mariaDB {
		statements, traces = mysql.ChannelStatements[:1], mariaDBTracesSQL
	}
	channels, statement, err := mysql.ShowChannels(ctx, q, statements)
	if len(channels) > 0 {
		return verdict{refusal: "the server is a replica, and replicated writes fire no triggers; " + usePrimary +
			". If it is the primary now, end its replication with RESET REPLICA ALL"}, nil
	}
	if !mysql.ChannelsHidden(err) {
		return verdict{probe: statement}, err
	}
	found := verdict{guessed: true, probe: traces}
	rows, err := member.TextRows(ctx, q, traces)
	if len(rows) > 0 {
		found.refusal = "the server looks like a replica, and replicated writes fire no triggers; " + usePrimary +
			". If it is the primary now, let our account see that: grant it " + monitorGrants
	}
	return found, err
}
