package member

import "context"

// ArgumentSpeller is a Dialect whose drivers do not all take the same arguments.
type ArgumentSpeller interface {
	// Arguments converts args to the forms that m's driver takes.
	Arguments(ctx context.Context, m *Member, q Querier, text string, args []any) ([]any, error)
}

// Arguments readies an application's arguments for a statement that passes through.
func (m *Member) Arguments(ctx context.Context, q Querier, text string, args []any) ([]any, error) {
	if speller, ok := m.dialect.(ArgumentSpeller); ok {
		return speller.Arguments(ctx, m, q, text, args)
	}
	return args, nil
}
