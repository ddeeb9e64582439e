package listing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

const partitioned = "s3://b/data/t"

func fileWith(t *testing.T, column string) string {
	var file bytes.Buffer
	w := parquet.NewWriter(&file, []tabular.Field{{Name: column, Type: types.Of(types.Int8)}}, 1)
	row := vector.NewBatch([]types.Type{types.Of(types.Int8)})
	row.AppendValues(types.IntValue(1))
	must(t, errors.Join(w.Write(row), w.Close()))
	return file.String()
}

// watchedStore notes the folders that are listed.
type watchedStore struct {
	object.Store
	listed sync.Map
}

func (w *watchedStore) List(ctx context.Context, folder string) ([]object.Info, error) {
	w.listed.Store(folder, true)
	return w.Store.List(ctx, folder)
}

func (w *watchedStore) Walk(ctx context.Context, folder string) ([]object.Info, error) {
	w.listed.Store(folder, true)
	return w.Store.Walk(ctx, folder)
}

// tenYears has a file for each month, and the given others.
func tenYears(t *testing.T, others map[string]string) (*Lake, *watchedStore, Files) {
	for i := range 120 {
		others[fmt.Sprintf("t/year=%d/month=%02d/a.parquet", 2010+i/12, 1+i%12)] = fileWith(t, "n")
	}
	l := newLake(t, others)
	store := &watchedStore{Store: l.store}
	l.store = store
	files, err := l.Find(t.Context(), []string{partitioned})
	must(t, err)
	store.listed.Clear()
	return l, store, files
}

func equal(field string, n int64) tabular.PruningPredicate {
	return tabular.PruningPredicate{Field: field, Outcome: function.Equal, Values: []types.Value{types.IntValue(n)}}
}

func splitsOf(t *testing.T, l *Lake, files Files, predicates ...tabular.PruningPredicate) ([]tabular.Split, error) {
	table, err := l.TableOf(t.Context(), "t", partitioned, files, "", cell.Options{})
	must(t, err)
	return table.Splits(predicates)
}

func TestPrunedPartitionsAreNotListed(t *testing.T) {
	l, store, files := tenYears(t, map[string]string{"t/year=2015/_SUCCESS": "", "t/_temporary/x.parquet": ""})
	splits, err := splitsOf(t, l, files, equal("year", 2015), equal("month", 3))
	if err != nil || len(splits) != 1 || !strings.Contains(splits[0].Path, "year=2015/month=03") {
		t.Fatalf("got %v, %v", splits, err)
	}
	for folder := range store.listed.Range {
		if folder != partitioned+"/year=2015" && folder != partitioned+"/year=2015/month=03" {
			t.Errorf("%s has been listed", folder)
		}
	}
	// What has been listed stays as it was found.
	must(t, object.Put(t.Context(), store, partitioned+"/year=2015/month=03/b.parquet", []byte(fileWith(t, "n"))))
	for want, predicates := range map[int][]tabular.PruningPredicate{
		120: nil, 10: {equal("month", 3)}, 12: {equal("year", 2010)}, 0: {equal("year", 1999)},
	} {
		if splits, err := splitsOf(t, l, files, predicates...); len(splits) != want || err != nil {
			t.Errorf("%v: %d splits, want %d: %v", predicates, len(splits), want, err)
		}
	}
}

func TestAFileUnlikeTheSampleHasTheWholeFolderRead(t *testing.T) {
	for name, column := range map[string]string{
		"t/year=2015/month=03/b.parquet": "other", "t/year=2015/month=3/b.parquet": "n",
		"t/year=2015/month=all/b.parquet": "n", "t/year=2015/month=03/day=1/b.parquet": "n",
	} {
		l, _, files := tenYears(t, map[string]string{name: fileWith(t, column)})
		if _, err := splitsOf(t, l, files, equal("year", 2015)); !errors.Is(err, ErrUnlikeSample) {
			t.Errorf("%s: got %v", name, err)
		}
		files.Unsample()
		splits, err := splitsOf(t, l, files, equal("year", 2015))
		later, _ := l.Find(t.Context(), []string{partitioned})
		if err != nil || len(splits) != 13 || len(later.all) != 121 {
			t.Errorf("%s: %d splits, and later %d files: %v", name, len(splits), len(later.all), err)
		}
	}
}

func TestAPatternOverPartitionsGivesWhatItsListingDoes(t *testing.T) {
	l, store, _ := tenYears(t, map[string]string{
		"t/year=2015/month=03/b.parquet": fileWith(t, "n"), "t/year=2015/_temporary/a.parquet": "",
	})
	for _, pattern := range []string{
		"*/*/a.parquet", "**/*.parquet", "year=201[05]/*", "*/month=0*/*", "*/**/a.*", "year={2010,2015}/*/*",
	} {
		paths, err := l.Expand(t.Context(), partitioned+"/"+pattern)
		must(t, err)
		want, err := l.Collect(t.Context(), paths)
		must(t, err)
		_, files, err := l.FindNamed(t.Context(), partitioned+"/"+pattern)
		must(t, err)
		store.listed.Clear()
		_, err = splitsOf(t, l, files, equal("year", 2015))
		if err != nil {
			t.Errorf("%s: %v", pattern, err)
		}
		if _, isListed := store.listed.Load(partitioned + "/year=2010"); isListed || files.partitions == nil {
			t.Errorf("%s is not pruned", pattern)
		}
		got, err := files.All(t.Context())
		if err != nil || !slices.Equal(withSample(got, nil), withSample(want, nil)) {
			t.Errorf("%s: %d files, want %d: %v", pattern, len(got), len(want), err)
		}
	}
}
