package mysqltrigger

import (
	"context"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/schema"
)

const errNoSuchGrant = 1141

// Examine offers no SQL for a replica, since even a GRANT there can stop its replication.
func (c *changeLog) Examine(ctx context.Context, tables []*schema.Table) ([]member.Finding, error) {
	found, err := c.installer.askRole(ctx, c.Member.DB)
	if err != nil {
		return nil, c.Member.Wrap(err)
	}
	if found.refusal == "" {
		return c.Manager.Examine(ctx, tables)
	}
	findings, err := c.Manager.Examine(ctx, nil)
	for i, f := range findings {
		if len(f.Mend) > 0 && !found.writable {
			findings[i] = member.Finding{Text: f.Text + "; run doctor on the primary to mend that", Advice: true}
		}
	}
	refusal := member.Finding{Text: "join indexes and history are refused: " + found.refusal, Advice: len(tables) == 0}
	return append([]member.Finding{refusal}, findings...), err
}

func (in *installer) Examine(ctx context.Context, q member.Querier) (findings []member.Finding, _ error) {
	mariaDB, err := in.mariaDB(ctx, q)
	if err != nil {
		return nil, err
	}
	rows, err := member.TextRows(ctx, q, "SELECT CURRENT_USER(), DATABASE(), @@log_bin + 0, @@binlog_format, @@log_bin_trust_function_creators + 0")
	if err != nil {
		return nil, err
	}
	own, database, logged, format, trusts := mysql.AccountNamed(rows[0][0]), rows[0][1], rows[0][2] == "1", rows[0][3], rows[0][4] == "1"
	if own.Grants, err = member.TextColumn(ctx, q, "SHOW GRANTS"); err != nil {
		return nil, err
	}
	if database == "" {
		return []member.Finding{{Text: "its DSN names no database", ForCapture: true}}, nil
	}
	needed := []string{"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "TRIGGER"}
	if mariaDB {
		needed = append(needed, "CREATE ROUTINE")
	}
	add := func(when bool, f member.Finding) {
		if when {
			findings = append(findings, f)
		}
	}
	missing := own.Lacks(database, needed...)
	add(len(missing) > 0, member.Finding{
		Text: "the account lacks " + strings.Join(missing, ", ") + " on the database", Mend: own.Grant(missing, mysql.Quote(database)), ForCapture: true,
	})
	add(len(own.Lacks("", "PROCESS")) > 0, member.Finding{
		Text: "without PROCESS, polls miss TRUNCATE, and no answer comes from a join index alone", Mend: own.Grant([]string{"PROCESS"}, "*"), Advice: true,
	})
	add(logged && !trusts && len(own.Lacks("", "SUPER")) > 0, member.Finding{
		Text: "with the binary log on, the account cannot create triggers", Mend: []string{"SET GLOBAL log_bin_trust_function_creators = 1"}, ForCapture: true,
	})
	add(logged && format == "STATEMENT", member.Finding{Text: "binlog_format is STATEMENT", Mend: []string{"SET GLOBAL binlog_format = 'ROW'"}, ForCapture: true})
	found, err := in.askRole(ctx, q)
	if err != nil {
		return nil, err
	}
	monitor := "REPLICATION CLIENT"
	if mariaDB {
		monitor = "SLAVE MONITOR"
	}
	add(found.guessed, member.Finding{
		Text: "without " + monitor + ", a replica can be taken for a primary, and a former replica for one still", Mend: own.Grant([]string{monitor}, "*"), Advice: true,
	})
	zones, err := in.examineZone(ctx, q)
	if err != nil {
		return nil, err
	}
	definers, err := examineDefiners(ctx, q, own, database, mariaDB)
	if err != nil {
		return nil, err
	}
	backups, err := in.examineBackups(ctx, q, database)
	return slices.Concat(findings, zones, definers, backups), err
}

// examineDefiners checks the accounts that the triggers run as.
func examineDefiners(ctx context.Context, q member.Querier, own mysql.Account, database string, mariaDB bool) (findings []member.Finding, _ error) {
	names, err := member.TextColumn(ctx, q, `SELECT DISTINCT definer FROM information_schema.triggers
		WHERE event_object_schema = DATABASE() AND LEFT(trigger_name, 10) = '_mediator_' ORDER BY 1`)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		definer, needed := mysql.AccountNamed(name), []string{"SELECT", "INSERT", "TRIGGER"}
		definer.Grants, err = own.Grants, nil
		if definer.SQL != own.SQL {
			definer.Grants, err = member.TextColumn(ctx, q, "SHOW GRANTS FOR "+definer.SQL)
		}
		missing, text := definer.Lacks(database, needed...), "the triggers run as "+name
		if mariaDB && len(definer.Lacks(database, "EXECUTE")) > 0 && !slices.ContainsFunc(definer.Grants, mayCallWrite) {
			missing = append(missing, "EXECUTE")
		}
		switch mend := definer.Grant(missing, mysql.Quote(database)); {
		case mysql.HasNumber(err, errNoSuchGrant):
			findings = append(findings, member.Finding{
				Text: text + ", which does not exist, so writes to captured tables fail", Mend: append([]string{"CREATE USER " + definer.SQL + " ACCOUNT LOCK"}, mend...),
			})
		case mysql.HasNumber(err, mysql.ErrDatabaseDenied, mysql.ErrTableDenied):
			findings = append(findings, member.Finding{Text: text + ", which this account cannot check; writes fail if it is dropped", Advice: true})
		case err != nil:
			return nil, err
		case len(missing) > 0:
			findings = append(findings, member.Finding{
				Text: text + ", which has no grant of " + strings.Join(missing, ", ") + "; unless a role gives that, writes to captured tables fail", Mend: mend,
			})
		}
	}
	return findings, nil
}

func mayCallWrite(grant string) bool {
	return strings.Contains(grant, "EXECUTE") && strings.Contains(grant, "_mediator_write")
}

// Script is for the mysql client, which must be kept from cutting a trigger at its semicolons.
func (*installer) Script(statements []string) string {
	return "SET sql_mode = " + installMode + ";\nDELIMITER ;;\n\n" + strings.Join(statements, ";;\n\n") + ";;\n\nDELIMITER ;\n"
}
