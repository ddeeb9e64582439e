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

const tables = `
create table customers as
select id, case id % (id / 10 % 6 + 1) when 0 then 'India' when 1 then 'Brazil' when 2 then 'Japan' when 3 then ` +
	`'Germany' when 4 then 'Kenya' else 'Canada' end as country
from generate_series(0, 99999) id;
create table orders as
select id, (id * 7919::bigint % 100000)::int as customer, date '2024-01-01' + id / 2733 as placed, (1 + id % 20011 ` +
	`* 0.01)::numeric(9,2) as amount
from generate_series(0, 999999) id`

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
	c, err := cluster.StartCoordinator(cluster.CoordinatorConfig{
		Warehouse: folder, Workers: 2, Resources: resources,
		// So that the join is shuffled, and runs both times.
		Settings: []string{"broadcast_threshold=0", "stage_reuse=off"},
	})
	if err != nil {
		return err
	}
	defer c.Close()
	printer, err := render.New("table", out, true)
	if err != nil {
		return err
	}
	if err := c.RunScript(ctx, tables, cluster.Terminal{Printer: printer}); err != nil {
		return err
	}
	for _, step := range []struct{ title, sql string }{
		{"1,000,000 orders and 100,000 customers in Parquet, on two workers:\n\n" + query, query},
		{"Its stages, and the blocks that each fetched:", "explain analyze " + query},
	} {
		if _, err := fmt.Fprintf(out, "%s\n\n", step.title); err != nil {
			return err
		}
		if err := c.RunScript(ctx, step.sql, cluster.Terminal{Printer: printer}); err != nil {
			return err
		}
	}
	return nil
}
