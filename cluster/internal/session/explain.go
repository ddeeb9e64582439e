package session

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/zarrowdb/zarrow/cluster/internal/command"
	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/query"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner"
)

// explained is one of the queries that a statement runs. A write that changes rows has two: the first finds their
// files.
type explained struct {
	// Plan is the operators that give the result, under the name that PostgreSQL's JSON has for them.
	Plan *plan.ExplainedOperator `json:",omitempty"`
	*plan.Explanation
	Milliseconds float64 `json:"Execution Time,omitempty"`
}

func explainFields(statement *ast.Explain) []tabular.Field {
	fields := textFields("QUERY PLAN")
	if statement.JSON {
		fields[0].Type = types.Of(types.JSON)
	}
	return fields
}

func (s *Session) explain(
	ctx context.Context, sql string, statement *ast.Explain, params []*plan.Expr,
) (*Result, error) {
	explain := s.estimate
	if statement.Analyze {
		explain = s.analyze
	}
	all, err := explain(ctx, s.env(sql, params), statement.Statement)
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for i, e := range all {
		for _, line := range e.Lines() {
			rows = append(rows, []string{line})
		}
		if len(e.Stages) > 0 {
			all[i].Plan = e.Stages[len(e.Stages)-1].Root
		}
	}
	if statement.JSON {
		text, err := json.MarshalIndent(all, "", "  ")
		if err != nil {
			return nil, err
		}
		rows = [][]string{{string(text)}}
	}
	result := textResult("EXPLAIN", explainFields(statement), rows)
	_, result.isWrite = statement.Statement.(ast.Write)
	return result, nil
}

// withheld stands for a plan, since its estimates, its shape and its counts all derive from the hidden rows.
func withheld(planned *plan.Query) []explained {
	const message = `The plan is not shown, because view "%s" reads rows that this role may not.`
	return []explained{{Explanation: &plan.Explanation{Notes: []string{fmt.Sprintf(message, planned.HiddenBy)}}}}
}

func (s *Session) estimate(ctx context.Context, env *command.Env, statement ast.Statement) (_ []explained, err error) {
	subject := planner.Statement{Syntax: statement}
	if write, ok := statement.(ast.Write); ok {
		subject, err = command.Explained(ctx, env, write)
		if err != nil {
			return nil, err
		}
	}
	planned, err := env.Plan(ctx, subject)
	switch {
	case err != nil:
		return nil, err
	case planned.HiddenBy != "":
		return withheld(planned), nil
	default:
		return []explained{{Explanation: planned.Explain()}}, nil
	}
}

func (s *Session) analyze(ctx context.Context, env *command.Env, statement ast.Statement) (all []explained, err error) {
	var hidden *plan.Query
	var results []*driver.Result
	env.Running.Analyze = true
	env.Started = func(planned *plan.Query, running *driver.Result) {
		results = append(results, running)
		if planned.HiddenBy != "" {
			hidden = planned
		}
	}
	outcome, err := s.runToEnd(ctx, env, statement)
	if err != nil {
		return nil, err
	}
	if hidden != nil {
		return withheld(hidden), nil
	}
	for i, running := range results {
		explanation, elapsed := running.Analysis()
		did := outcome
		if i < len(results)-1 {
			did = "found the files to change"
		}
		e := explained{Explanation: explanation, Milliseconds: elapsed.Seconds() * 1000}
		const summary = "Query %d: %s in %s, with the %s shuffle manager"
		e.Notes = append(e.Notes, fmt.Sprintf(
			summary, s.record.ID(), did, driver.Milliseconds(elapsed), env.Running.Manager,
		))
		all = append(all, e)
	}
	return all, nil
}

// runToEnd runs a statement and drops its rows. It returns their count, or a write's command tag.
func (s *Session) runToEnd(ctx context.Context, env *command.Env, statement ast.Statement) (string, error) {
	if write, ok := statement.(ast.Write); ok {
		c, err := s.command(write)
		if err != nil {
			return "", err
		}
		tag, err := c.Run(ctx, env)
		env.Returned.Close()
		return tag, cmp.Or(err, s.scope.settle(ctx))
	}
	_, running, err := env.Start(ctx, planner.Statement{Syntax: statement}, query.Reading{})
	if err != nil {
		return "", err
	}
	var rows int64
	err = running.Each(ctx, func(b *vector.Batch) error {
		rows += int64(b.Len)
		return nil
	})
	return plan.Plural(rows, "row"), err
}
