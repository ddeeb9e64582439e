package console

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/internal/plan"
)

const (
	pageSize = 50
	maxPages = 1000
)

// pager holds the links to the pages on either side. One that does not exist is empty.
type pager struct{ Previous, Next string }

// pageNumber counts from 1.
func (v visit) pageNumber() int {
	number, _ := strconv.Atoi(v.FormValue("page"))
	return min(max(number, 1), maxPages)
}

func (v visit) pager(hasMore bool) (p pager) {
	link := func(number int) string {
		values := v.URL.Query()
		values.Set("page", strconv.Itoa(number))
		return "?" + values.Encode()
	}
	number := v.pageNumber()
	if number > 1 {
		p.Previous = link(number - 1)
	}
	if hasMore && number < maxPages {
		p.Next = link(number + 1)
	}
	return p
}

type queryList struct {
	Search     history.Search
	States     []history.State
	Orders     []history.Order
	Statements []*history.Statement
	HasGap     bool
	Pager      pager
}

func (s *site) queries(v visit) (page, error) {
	list := queryList{
		Search: history.Search{
			Text: v.FormValue("q"), Role: v.FormValue("role"),
			State: history.State(v.FormValue("state")), Order: history.Order(v.FormValue("order")),
			Offset: (v.pageNumber() - 1) * pageSize, Limit: pageSize,
		},
		States: []history.State{history.Running, history.Finished, history.Failed, history.Cancelled},
		Orders: []history.Order{history.Newest, history.Oldest, history.Slowest},
	}
	reader := s.engine.Driver.History(v.viewer, 0)
	statements, hasMore, err := reader.Search(v.Context(), list.Search)
	list.Statements, list.HasGap, list.Pager = statements, reader.Gap != nil, v.pager(hasMore)
	return page{template: "queries", Title: "Queries", IsLive: list.Search.Offset == 0, Content: list}, err
}

func (s *site) query(v visit) (page, error) {
	found, err := s.engine.Driver.History(v.viewer, v.id()).Find(v.Context(), v.id())
	if found == nil {
		const text = "It may have expired, belong to another role, or still be running on another coordinator."
		return message(http.StatusNotFound, "There is no such query", text), err
	}
	title := fmt.Sprintf("Query %d, %s", found.ID, found.State)
	return page{template: "query", Title: title, IsLive: !found.HasEnded(), Content: found}, nil
}

// operatorRow is one line of the table of operators.
type operatorRow struct {
	Stage  int
	Indent string
	Time   time.Duration
	*plan.ExplainedOperator
}

func operatorsOf(explanation *plan.Explanation) (rows []operatorRow) {
	const deepest = 12
	var add func(stage, depth int, o *plan.ExplainedOperator)
	add = func(stage, depth int, o *plan.ExplainedOperator) {
		row := operatorRow{Stage: stage, Indent: strings.Repeat("· ", min(depth, deepest)), ExplainedOperator: o}
		if o.Actual != nil {
			row.Time = time.Duration(o.Milliseconds * float64(time.Millisecond))
		}
		rows = append(rows, row)
		for _, input := range o.Inputs {
			add(stage, depth+1, input)
		}
	}
	for _, stage := range explanation.Stages {
		add(stage.ID, 0, stage.Root)
	}
	return rows
}
