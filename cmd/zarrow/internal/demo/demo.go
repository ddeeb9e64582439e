// Package demo shows the engine at work on data that it makes up.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/cmd/zarrow/internal/render"
)

const query = `select c.country, count(*) as orders, sum(o.amount) as revenue
from orders o join customers c on c.id = o.customer
where o.placed >= date '2024-07-01'
group by c.country
order by revenue desc`

// Run writes the sample tables to a temporary folder, and queries them on two workers.
func Run(ctx context.Context, out io.Writer, resources cluster.Resources) (err error) {
	folder, err := os.MkdirTemp("", "zarrow-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if err := writeTables(folder); err != nil {
		return err
	}
	c, err := cluster.StartCoordinator(cluster.CoordinatorConfig{
		Data: []string{folder}, Workers: 2, Resources: resources, Settings: []string{"broadcast_threshold=0"},
	})
	if err != nil {
		return err
	}
	defer c.Close()
	printer, err := render.New("table", out)
	if err != nil {
		return err
	}
	for _, step := range []struct{ title, sql string }{
		{fmt.Sprintf("%d orders and %d customers in Parquet, on two workers:\n\n%s", orders, customers, query), query},
		{"Its stages, and the blocks that each fetched:", "explain analyze " + query},
	} {
		if _, err := fmt.Fprintf(out, "%s\n\n", step.title); err != nil {
			return err
		}
		if err := c.RunScript(ctx, step.sql, printer); err != nil {
			return err
		}
	}
	return nil
}
