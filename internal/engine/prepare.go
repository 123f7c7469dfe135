package engine

// coded gives the mediator's own findings the codes that a server would.
func coded(err error) error { return err }
