package catalog

import (
	"strings"

	"github.com/tidwall/btree"
)

// index is an ordered map whose key has two parts. A copy shares its memory until either is changed.
type index[V any] struct{ tree *btree.BTreeG[indexItem[V]] }

type indexItem[V any] struct {
	first, second string
	value         V
}

func newIndex[V any]() index[V] {
	less := func(a, b indexItem[V]) bool {
		return a.first < b.first || (a.first == b.first && a.second < b.second)
	}
	const degree = 8 // a change copies a node at each level, so they are kept small
	return index[V]{btree.NewBTreeGOptions(less, btree.Options{Degree: degree})}
}

func (x index[V]) copy() index[V] { return index[V]{x.tree.Copy()} }

func (x index[V]) set(first, second string, value V) { x.tree.Set(indexItem[V]{first, second, value}) }

func (x index[V]) delete(first, second string) {
	x.tree.Delete(indexItem[V]{first: first, second: second})
}

// get returns the zero value if there is none.
func (x index[V]) get(first, second string) V {
	item, _ := x.tree.Get(indexItem[V]{first: first, second: second})
	return item.value
}

// under lists the values whose keys have a first part, and a second that starts in some way.
func (x index[V]) under(first, start string) (values []V) {
	x.tree.Ascend(indexItem[V]{first: first, second: start}, func(item indexItem[V]) bool {
		matches := item.first == first && strings.HasPrefix(item.second, start)
		if matches {
			values = append(values, item.value)
		}
		return matches
	})
	return values
}

func (x index[V]) values() []V {
	values := make([]V, 0, x.tree.Len())
	for _, item := range x.tree.Items() {
		values = append(values, item.value)
	}
	return values
}
