package mysql

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/ast"
)

func TestMySQLsFormsAreLowered(t *testing.T) {
	sources, err := Parse("select `a` from t order by a limit 1, 2; show tables")
	if err != nil || len(sources) != 2 {
		t.Fatalf("got %v, %v", sources, err)
	}
	q := sources[0].Statement.(*ast.Select)
	column := q.Targets[0].Expr.(*ast.Column)
	if column.Name != "a" || !column.AnyCase || q.Offset.(*ast.Literal).Text != "1" ||
		q.Limit.(*ast.Literal).Text != "2" {
		t.Errorf("got %+v", q)
	}
}
