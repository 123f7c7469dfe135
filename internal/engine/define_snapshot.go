package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// createSnapshot returns one row: the new snapshot's id and time.
func (d *definer) createSnapshot(ctx context.Context, s *syntax.CreateSnapshot) (_ outcome, err error) {
	r := snapdef.Request{Weight: 1}
	if r.Member, err = d.catalog.Named(s.Member.Text); err != nil {
		return outcome{}, err
	}
	for _, o := range s.With {
		if err := setSnapshotOption(&r, o); err != nil {
			return outcome{}, fmt.Errorf("%s: %w", o.Key, err)
		}
	}
	for _, name := range s.Tables {
		if len(name) > 1 && d.catalog.Member(name[0]) == r.Member {
			name = name[1:]
		}
		f, err := d.catalog.In(ctx, catalog.Pools, r.Member, name)
		if err != nil {
			return outcome{}, err
		}
		r.Tables = append(r.Tables, f.TableName)
	}
	info, err := d.registry.Snapshots.Create(ctx, r, d.call.Tracker.Asked)
	if err != nil {
		return outcome{}, fmt.Errorf("snapshot of %s: %w", r.Member.Name, err)
	}
	d.zones.Pools.Learn(ctx)
	row := value.NewBatch([]value.Type{value.Int8Type, value.TimestampTZType}, 1)
	row.AppendRow([]value.Value{value.OfInt(info.ID), value.OfTime(value.TimestampTZ, info.TakenAt)})
	rows, err := result.OfBatch([]plan.Column{{Name: "id", Type: value.Int8Type}, {Name: "taken_at", Type: value.TimestampTZType}}, row)
	return outcome{rows: rows}, err
}

func setSnapshotOption(r *snapdef.Request, o syntax.Option) (err error) {
	switch o.Key {
	case "history":
		r.History, err = config.ParseSwitch(o.Value)
	case "every":
		if r.Every, err = config.ParseDuration(o.Value); err == nil && r.Every == 0 {
			return errors.New("it must be more than 0")
		}
	case "keep":
		if r.Keep, err = strconv.Atoi(o.Value); err != nil || r.Keep < 1 {
			return fmt.Errorf("%q is not a number of snapshots, 1 or more", o.Value)
		}
	case "weight":
		r.Weight, err = config.ParseWeight(o.Value)
	default:
		return errors.New("unknown key in WITH: a snapshot takes history, every, keep and weight")
	}
	return err
}

func (d *definer) dropSnapshots(ctx context.Context, s *syntax.DropSnapshots) (outcome, error) {
	n, err := d.registry.Snapshots.DropAll(ctx, s.Member.Text)
	if err == nil && n == 0 {
		// A member that has left the DSN may still have snapshots, but a misspelled name has none.
		_, err = d.catalog.Named(s.Member.Text)
	}
	return outcome{result: driver.RowsAffected(n)}, err
}
