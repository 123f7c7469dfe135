package mysqltrigger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/schema"
)

// A cascade is captured by two triggers on the table whose write starts it.
// The BEFORE trigger locks the rows that InnoDB is about to change, and logs
// them as proposals under a fresh token. The AFTER trigger confirms the token.
// So a write that IGNORE skips leaves only proposals, which readers pass over.
// The token travels in a user variable: empty when no row was found, and X
// when one could not be recorded.

// guardedSQL runs statements whose failure must not fail the write. Errors
// about locks and interruptions are the writer's, and may have ended its
// transaction.
const guardedSQL = `BEGIN
	DECLARE EXIT HANDLER FOR 1020, 1205, 1206, 1213, 1317, 1969, 3024 RESIGNAL;
	DECLARE EXIT HANDLER FOR SQLEXCEPTION, 1301 SET _mediator_token = 'X';
%s
END;`

// proposeSQL is the BEFORE trigger. Its first statement never runs, and is there for its effect on
// locks.
//
// Reads must lock exclusively, as the cascade does, or the upgrade would deadlock with a waiting
// writer. But FOR UPDATE fails with error 1442 on a table that the writer's statement uses. A
// trigger opens each alias once, for the strongest of its uses, so the first statement makes the
// reads that say LOCK IN SHARE MODE exclusive.
const proposeSQL = `CREATE TRIGGER %[1]s BEFORE %[2]s ON %[3]s FOR EACH ROW BEGIN%[7]s
DECLARE _mediator_token, _mediator_images LONGBLOB DEFAULT '';
DECLARE _mediator_rows BIGINT;
IF FALSE THEN %[4]s END IF;
SET %[5]s_key = _mediator_token;
%[6]s
SET %[5]s = _mediator_token;
END`

const proposeRowsSQL = `IF _mediator_token = '' THEN SET _mediator_token = UUID_SHORT(); END IF;
BEGIN
	DECLARE _mediator_found CURSOR FOR SELECT %s %s;
	DECLARE EXIT HANDLER FOR NOT FOUND BEGIN END;
	OPEN _mediator_found;
	LOOP
		FETCH _mediator_found INTO _mediator_images;%s
		%s ('%s', '%c', CONCAT(_mediator_token, ':', _mediator_images));
	END LOOP;
END;
`

const confirmSQL = `CREATE TRIGGER %[1]s AFTER %[2]s ON %[3]s FOR EACH ROW BEGIN
DECLARE _mediator_token LONGBLOB DEFAULT %[4]s;
DECLARE _mediator_rows BIGINT;
DECLARE EXIT HANDLER FOR 1146, 1305 BEGIN END;
%[5]s
IF _mediator_token <> '' THEN
	%[6]s ('%[7]s', IF(_mediator_token = 'X', 'X', '%[8]c'), _mediator_token);
END IF;
END`

// definition returns the SQL that creates the triggers of the ancestors.
func (c cascades) definition(ctx context.Context, q member.Querier, t *schema.Table, tag string, mariaDB bool, limit imageLimit) ([]string, error) {
	var proofs, triggers []string
	for i, o := range c.origins {
		others, err := ancestorTriggers(ctx, q, o.table.name)
		if err != nil {
			return nil, err
		}
		s := &cascadeSQL{origin: o, target: c.target, described: t, tag: tag, number: i, mariaDB: mariaDB, limit: limit, aliases: map[string]bool{}}
		proofs, triggers = append(proofs, readProof(o.table.name)), append(triggers, s.propose(others.before), s.confirm())
	}
	return append(proofs, triggers...), nil
}

// cascadeSQL writes the triggers of one origin.
type cascadeSQL struct {
	origin    origin
	target    *relative
	described *schema.Table
	tag       string
	number    int
	mariaDB   bool
	limit     imageLimit
	// aliases holds the tables that the BEFORE trigger reads, with their aliases.
	aliases map[string]bool
}

// reach is a query for the rows that a step changes. The origin's own has an empty from.
type reach struct {
	// row is the rows' alias.
	row         string
	from, where []string
	// path holds the rows that the query passes through, the origin's first.
	path []visit
	step *step
}

// visit is a row's alias, with the keys by which a path enters and leaves it.
type visit struct {
	row     string
	in, out *foreignKey
}

// unvisited returns the conditions that end a cycle of rows, as InnoDB does. A row has one parent
// by each key, so the first row to be met again is one that was entered by another key.
func (r reach) unvisited(k *foreignKey) (conditions []string) {
	for _, v := range r.path {
		if key := v.out.referenced; v.out.parent == k.child && v.in != k {
			conditions = append(conditions, "("+strings.Join(equalKeys(r.row, key, v.row, key), " AND ")+") IS NOT TRUE")
		}
	}
	return conditions
}

// sql has a LIMIT in order to override the writer's sql_select_limit.
func (r reach) sql() string {
	return "FROM " + strings.Join(r.from, " STRAIGHT_JOIN ") + " WHERE " + strings.Join(r.where, " AND ") +
		" LIMIT 9223372036854775807 LOCK IN SHARE MODE"
}

func (r reach) count() string { return "SELECT COUNT(*) INTO _mediator_rows " + r.sql() + ";\n" }

func (s *cascadeSQL) written() reach { return reach{row: "OLD", step: s.origin.start()} }

func (s *cascadeSQL) event() string {
	if s.origin.deletes {
		return "DELETE"
	}
	return "UPDATE"
}

func (s *cascadeSQL) name(timing string) string {
	return trigger.TriggerName(s.tag, fmt.Sprintf("%s_%s_%d", timing, strings.ToLower(s.event()), s.number))
}

func (s *cascadeSQL) variable() string { return "@" + trigger.TriggerName(s.tag, fmt.Sprint(s.number)) }

// propose writes the BEFORE trigger. It must see what the application's earlier triggers did, and
// the newest trigger runs last. So the definition from which the tag is computed names those
// triggers in a comment, and ours is made anew when they change.
//
// The installed trigger must hold no comment. A dump wraps it in one, and a client that strips
// comments takes the end of the inner comment for that of the outer.
func (s *cascadeSQL) propose(earlier []string) string {
	var comment string
	if s.tag == "" {
		comment = " /* " + digest.Of(earlier...) + " */"
	}
	body := s.follow(s.written(), s.origin.steps)
	if !s.origin.deletes {
		body = "SET " + s.variable() + "_key = " + s.newKey() + ";\n" + body
	}
	var locks string
	for _, alias := range slices.Sorted(maps.Keys(s.aliases)) {
		locks += "SELECT 1 INTO _mediator_rows FROM " + alias + " FOR UPDATE; "
	}
	return fmt.Sprintf(proposeSQL, s.name("before"), s.event(), mysql.Quote(s.origin.table.name), locks, s.variable(),
		fmt.Sprintf(guardedSQL, "IF "+s.acts()+" THEN\n"+body+"END IF;"), comment)
}

// confirm writes the AFTER trigger. It checks that an update wrote the key that the BEFORE trigger
// saw, since the server may compute or correct the key later. MariaDB also fires for a row that
// UPDATE IGNORE rejected, whose old key is then still there.
func (s *cascadeSQL) confirm() string {
	var check string
	if !s.origin.deletes {
		check = fmt.Sprintf("IF NOT (%s) THEN SET _mediator_token = '';\nELSEIF NOT (CAST(%s_key AS BINARY) <=> %s) THEN SET _mediator_token = 'X';\nEND IF;\n",
			s.acts(), s.variable(), s.newKey())
		for _, first := range s.origin.steps {
			if s.mariaDB {
				check += s.withdrawIfRejected(first.key)
			}
		}
		check = fmt.Sprintf(guardedSQL, check)
	}
	return fmt.Sprintf(confirmSQL, s.name("after"), s.event(), mysql.Quote(s.origin.table.name), s.variable(), check, logWrite(s.mariaDB), s.tag, confirmed)
}

func (s *cascadeSQL) withdrawIfRejected(k *foreignKey) string {
	index := append(slices.Clip(k.guards), "PRIMARY")[0]
	kept := reach{from: []string{mysql.Quote(k.parent.name) + " AS kept FORCE INDEX (" + mysql.Quote(index) + ")"}, where: equalKeys("kept", k.referenced, "OLD", k.referenced)}
	for _, column := range k.referenced {
		kept.where = append(kept.where, "NOT "+differs(k.parent.column(column), "kept."+mysql.Quote(column), "OLD."+mysql.Quote(column)))
	}
	return fmt.Sprintf("IF _mediator_token <> '' AND %s THEN\n%sIF _mediator_rows > 0 THEN SET _mediator_token = ''; END IF;\nEND IF;\n",
		s.fires(s.written(), k), kept.count())
}

// acts writes the condition under which the write cascades at all.
func (s *cascadeSQL) acts() string {
	var keys []string
	for _, first := range s.origin.steps {
		keys = append(keys, s.fires(s.written(), first.key))
	}
	return "(" + strings.Join(keys, " OR ") + ") AND @@foreign_key_checks"
}

func (s *cascadeSQL) newKey() string {
	var parts []string
	for _, first := range s.origin.steps {
		for _, column := range first.key.referenced {
			parts = append(parts, "IFNULL(HEX(CAST(NEW."+mysql.Quote(column)+" AS BINARY)), 'n')")
		}
	}
	return "CAST(CONCAT_WS(',', " + strings.Join(parts, ", ") + ") AS BINARY)"
}

// follow locks and proposes what steps do to the children of r, level by
// level, and goes no deeper than it finds rows.
func (s *cascadeSQL) follow(r reach, steps []*step) (sql string) {
	for _, next := range steps {
		k := next.key
		parents := r
		parents.where = append(slices.Clip(r.where), s.fires(r, k))
		parents.path = append(slices.Clip(r.path), visit{r.row, r.step.key, k})
		// Under READ COMMITTED only these locks keep new children out.
		for _, index := range k.guards {
			sql += s.join(parents, k.parent, index, k.referenced, k.referenced).count()
		}
		children := s.join(parents, k.child, k.index, k.columns, k.referenced)
		children.step, children.where = next, append(children.where, children.unvisited(k)...)
		sql += children.count() + "IF _mediator_rows > 0 THEN\n"
		switch {
		case next.frontier:
			sql += "SET _mediator_token = 'X';\n"
		case k.child == s.target:
			sql += fmt.Sprintf(proposeRowsSQL, s.images(children), children.sql(),
				s.limit.beyond("SIGNAL SQLSTATE '45000'"), logWrite(s.mariaDB), s.tag, proposed)
		}
		sql += s.follow(children, next.next) + "END IF;\n"
	}
	return sql
}

// join adds to r the rows of table whose columns equal r's referenced ones.
func (s *cascadeSQL) join(r reach, table *relative, index string, columns, referenced []string) reach {
	row := fmt.Sprintf("_mediator_%d_%s", len(r.from), digest.Of(table.name)[:8])
	alias := mysql.Quote(table.name) + " AS " + row
	s.aliases[alias] = true
	r.from = append(slices.Clip(r.from), alias+" FORCE INDEX ("+mysql.Quote(index)+")")
	r.where = slices.Concat(r.where, equalKeys(row, columns, r.row, referenced))
	r.row = row
	return r
}

func equalKeys(row string, columns []string, other string, others []string) []string {
	equal := make([]string, len(columns))
	for i, column := range columns {
		equal[i] = row + "." + mysql.Quote(column) + " = " + other + "." + mysql.Quote(others[i])
	}
	return equal
}

// fires writes the condition under which the change of a row of r sets off a key's action.
func (s *cascadeSQL) fires(r reach, k *foreignKey) string {
	if r.step.deletes {
		return "TRUE"
	}
	var changes []string
	for _, column := range k.referenced {
		a, ok := assigned(r.step.sets, column)
		switch ref := r.row + "." + mysql.Quote(column); {
		case !ok:
		case a.source == "":
			changes = append(changes, ref+" IS NOT NULL")
		case r.row == "OLD":
			changes = append(changes, s.changed(a.source))
		default:
			changes = append(changes, s.changed(a.source)+" AND "+differs(k.parent.column(column), ref, "NEW."+mysql.Quote(a.source)))
		}
	}
	return "(" + strings.Join(changes, " OR ") + ")"
}

func (s *cascadeSQL) changed(column string) string {
	return differs(s.origin.table.column(column), "OLD."+mysql.Quote(column), "NEW."+mysql.Quote(column))
}

// differs compares bytes, as InnoDB does: a change of case alone cascades.
func differs(c storedColumn, a, b string) string {
	if c.collation != "" {
		a, b = "CAST("+a+" AS BINARY)", "CAST("+b+" AS BINARY)"
	}
	return "(NOT (" + a + " <=> " + b + "))"
}

// images writes the old image of a row of r, and the new one if the row is updated. InnoDB changes
// nothing but the key, not even ON UPDATE CURRENT_TIMESTAMP.
func (s *cascadeSQL) images(r reach) string {
	old := imageSQL(s.described, r.row)
	if r.step.deletes {
		return old
	}
	return "CONCAT(" + old + ", ';', " + joinFields(s.described, func(c schema.Column) string {
		kept := fieldSQL(c, r.row+"."+mysql.Quote(c.Name))
		switch a, ok := assigned(r.step.sets, c.Name); {
		case !ok:
			return kept
		case a.source == "":
			return "'n'"
		default:
			return "IF(" + s.changed(a.source) + ", " + fieldSQL(c, "NEW."+mysql.Quote(a.source)) + ", " + kept + ")"
		}
	}) + ")"
}
