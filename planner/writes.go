package planner

import (
	"errors"

	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/bind"
	"github.com/mediator/mediator/planner/internal/rewrite"
)

// Writes plans a statement that writes, and that cannot be passed to a member.
func Writes(req plan.Request, s syntax.Statement) (*plan.Writes, error) {
	parts, err := bind.Split(req, s)
	if err != nil {
		return nil, err
	}
	for i := range parts.Plan.Parts {
		part, err := delegatingIfNeeded(req, func(delegate bool) (plan.Part, error) {
			part, bound, err := parts.Bind(i, bind.Mode{Delegate: delegate})
			if err != nil || bound == nil {
				return part, err
			}

			// It is read live, since an index neither locks rows nor is read in the write's transaction.
			live, err := build(req, bound, rewrite.Apply(bound.Tree, nil))
			if part.Write != nil {
				part.Write.Source = live.Plan
			} else {
				part.Query = live.Plan
			}
			return part, err
		})
		if err != nil {
			return nil, err
		}
		parts.Plan.Parts[i] = part
	}
	return parts.Plan, nil
}

// Write plans one INSERT, UPDATE or DELETE.
//
// Deprecated: Use Writes, which also plans MERGE and writes inside WITH.
func Write(req plan.Request, s syntax.Statement) (*plan.Write, error) {
	w, err := Writes(req, s)
	if err != nil {
		return nil, err
	}
	if len(w.Parts) != 1 || w.Parts[0].Write == nil {
		return nil, errors.New("the statement is not a single write")
	}
	return w.Parts[0].Write, nil
}
