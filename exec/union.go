package exec

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func (p *pipeline) union(n *plan.Union, want []plan.ColID, emit vector.Emit) error {
	for _, branch := range n.Branches {
		if err := p.run(branch, want, emit); err != nil {
			return err
		}
	}
	return nil
}
