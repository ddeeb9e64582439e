package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/storage"
)

// tableFacts is what the pages show of a table.
type tableFacts struct {
	*storage.Relation
	Files     []*storage.File
	FileCount int
	Bytes     int64
	// Commits are the newest first.
	Commits     []storage.Commit
	CommitCount int
	// Failure says why the table cannot be read, if it cannot.
	Failure string
}

// begin opens a transaction as the visitor, which the caller must close.
func (s *site) begin(v visit) *storage.Transaction {
	store := s.engine.Warehouse.NewTransaction()
	store.StartStatement(storage.Identity{UserID: v.viewer.RoleID}, nil)
	return store
}

// readableTables lists those that have files and that the visitor may select from.
func readableTables(v visit, store *storage.Transaction) ([]*storage.Relation, error) {
	all, err := session.Readable(v.Context(), store, v.role)
	all = slices.DeleteFunc(all, func(r *storage.Relation) bool {
		return r.Kind != storage.Table && r.Kind != storage.Source
	})
	slices.SortFunc(all, func(a, b *storage.Relation) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name.Name, b.Name.Name))
	})
	return all, err
}

func measure(ctx context.Context, store *storage.Transaction, table *storage.Relation) tableFacts {
	files, err := store.Names.DataFiles(ctx, table)
	facts := tableFacts{Relation: table, Files: files, FileCount: len(files)}
	if err != nil {
		facts.Failure = err.Error()
	}
	for _, f := range files {
		facts.Bytes += f.Size
	}
	return facts
}

type tableList struct {
	Text   string
	Tables []tableFacts
	Pager  pager
}

func (s *site) tables(v visit) (page, error) {
	store := s.begin(v)
	defer store.Close(v.Context())
	all, err := readableTables(v, store)
	list := tableList{Text: v.FormValue("q")}
	all = slices.DeleteFunc(all, func(r *storage.Relation) bool {
		return !strings.Contains(strings.ToLower(r.Schema+"."+r.Name.Name), strings.ToLower(list.Text))
	})
	from := min((v.pageNumber()-1)*pageSize, len(all))
	to := min(from+pageSize, len(all))
	for _, table := range all[from:to] {
		list.Tables = append(list.Tables, measure(v.Context(), store, table))
	}
	list.Pager = v.pager(to < len(all))
	return page{template: "tables", Title: "Tables", Content: list}, err
}

func (s *site) table(v visit) (page, error) {
	const mostShown = 200
	store := s.begin(v)
	defer store.Close(v.Context())
	all, err := readableTables(v, store)
	name := storage.Name{Schema: v.PathValue("schema"), Name: v.PathValue("name")}
	i := slices.IndexFunc(all, func(r *storage.Relation) bool { return r.Name == name })
	if i < 0 {
		return message(http.StatusNotFound, "There is no such table", "Or this role may not read it."), err
	}
	facts := measure(v.Context(), store, all[i])
	commits, err := store.Names.History(v.Context(), all[i])
	if err != nil {
		facts.Failure = err.Error()
	}
	facts.CommitCount = len(commits)
	facts.Commits = slices.Clone(commits[max(len(commits)-mostShown, 0):])
	slices.Reverse(facts.Commits)
	facts.Files = facts.Files[max(len(facts.Files)-mostShown, 0):]
	return page{template: "table", Title: name.Schema + "." + name.Name, Content: facts}, nil
}
