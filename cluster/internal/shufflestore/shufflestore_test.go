package shufflestore

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/storage/storagetest"
)

func TestAnOutputStaysWhileItsLeaseIsRenewedAndGoesAfterThat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		objects, label := objecttest.NewMemory(), exchange.Label{Fingerprint: "f"}
		var offered []exchange.Label
		keeper := func(app uint64) *Keeper {
			return New(Config{
				Root: "mem://store", Objects: objects, Retention: time.Minute, App: app,
				IsAlive: func(uint64) bool { return false },
				Offer:   func(labels []exchange.Label) { offered = append(offered, labels...) },
				Describe: func(context.Context, object.Info) (*exchange.Status, exchange.Label, error) {
					return new(exchange.Status), label, nil
				},
			})
		}
		owner, other := keeper(1), keeper(2)
		path := owner.PathFor(exchange.OutputID{QueryID: exchange.QueryID{App: 1, Query: 1}})
		const foreign = "mem://store/notes/a.shuffle"
		storagetest.Must(t, errors.Join(
			object.Put(t.Context(), objects, path, nil), object.Put(t.Context(), objects, foreign, nil),
		))
		isThereAfter := func(keepers ...*Keeper) bool {
			for range 10 {
				time.Sleep(20 * time.Second)
				for _, k := range keepers {
					storagetest.Must(t, k.Sweep(t.Context()))
				}
			}
			_, err := objects.Stat(t.Context(), path)
			return err == nil
		}
		if !isThereAfter(owner, other) || len(offered) != 1 {
			t.Errorf("while its owner lived it was removed, or offered %d times", len(offered))
		}
		if isThereAfter(other) {
			t.Error("it outlived its owner")
		}
		if _, err := objects.Stat(t.Context(), foreign); err != nil {
			t.Error("a file that is not the store's was removed")
		}
	})
}
