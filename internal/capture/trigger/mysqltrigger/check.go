package mysqltrigger

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/schema"
)

// volatileCall matches the functions, as MariaDB prints them, by which a
// virtual column can change with no write.
var volatileCall = regexp.MustCompile(`(?i)\b(current_\w+|cur(date|time)|sysdate|utc_\w+|rand|uuid\w*|sys_guid|user|database|connection_id)\(|unix_timestamp\(\)`)

func (in *installer) Refusal(ctx context.Context, q member.Querier, t *schema.Table) (string, error) {
	mariaDB, err := in.mariaDB(ctx, q)
	if err != nil {
		return "", err
	}
	if err := in.requirePrimary(ctx, q); err != nil {
		return "", err
	}
	if why, err := loggingRefusal(ctx, q); why != "" || err != nil {
		return why, err
	}
	rows, err := mysql.CatalogRows(ctx, q, `SELECT table_type, engine, create_options, DATABASE()
		FROM information_schema.tables WHERE table_schema = ? AND table_name = ?`, t.Schema, t.Name)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", fmt.Errorf("%w: %s", member.ErrNoTable, t.Name)
	}
	switch kind, engine, options, database := rows[0][0], rows[0][1], rows[0][2], rows[0][3]; {
	case kind != "BASE TABLE":
		return fmt.Sprintf("its type is %s; only base tables are supported", kind), nil
	case t.Schema != database:
		return fmt.Sprintf("it is outside the connection's database; add a member for the database %s", t.Schema), nil
	case engine != "InnoDB":
		return fmt.Sprintf("its engine is %s, and only InnoDB commits together with the log; use ALTER TABLE ... ENGINE = InnoDB", engine), nil
	case strings.Contains(options, "partitioned"):
		return "it is partitioned, and changes to whole partitions fire no trigger; use ALTER TABLE ... REMOVE PARTITIONING", nil
	case mariaDB && len(t.Key) == 0:
		return "it has no key; add a primary key", nil
	}
	if c, err := readCascades(ctx, q, t); c.refusal != "" || err != nil {
		return c.refusal, err
	}
	return virtualRefusal(ctx, q, t)
}

func virtualRefusal(ctx context.Context, q member.Querier, t *schema.Table) (string, error) {
	columns, err := mysql.CatalogRows(ctx, q, `SELECT column_name, generation_expression FROM information_schema.columns
		WHERE table_schema = ? AND table_name = ? AND extra LIKE '%VIRTUAL%'`, t.Schema, t.Name)
	for _, c := range columns {
		if volatileCall.MatchString(c[1]) {
			return fmt.Sprintf("its virtual column %s changes without being written; move it to a view", c[0]), nil
		}
	}
	return "", err
}
