package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file keeps the pointer of a table in a REST catalog.

// remoteLog implements tableformat.Remote.
type remoteLog struct {
	*tableLog
	first *version
}

func (l remoteLog) Load(at tableformat.Travel) (tableformat.Version, error) { return l.first.at(at) }

func (l remoteLog) Commit(ctx context.Context, w *tableformat.Write) error {
	return l.gate.Do(ctx, func() error {
		_, err := l.commit(ctx, w)
		return err
	})
}

type restPointer struct {
	catalog *Catalog
	place   tableformat.Place
	route   string
	// unread is the state with which the table was opened, until current has given it.
	unread atomic.Pointer[state]
}

// loaded is the answer to loading a table, or to a commit.
type loaded struct {
	Path        string `json:"metadata-location"`
	Metadata    json.RawMessage
	Config      map[string]string
	Credentials []struct {
		Prefix string
		Config map[string]string
	} `json:"storage-credentials"`
}

func (p *restPointer) stateOf(answer loaded) (*state, error) {
	v := &version{format: p.catalog.format, files: p.place.Files, guard: p.place.Guard, path: answer.Path}
	err := v.parse(answer.Metadata, tableformat.Travel{})
	if err == nil {
		v.folder, err = v.locate(v.Location)
	}
	err = cmp.Or(err, p.place.Guard(v.folder))
	if err != nil {
		return nil, sqlerr.From(object.Failure("read", v.Location, err))
	}
	config, longest := answer.Config, -1
	for _, c := range answer.Credentials {
		if strings.HasPrefix(v.Location+"/", c.Prefix) && len(c.Prefix) > longest {
			config, longest = c.Config, len(c.Prefix)
		}
	}
	v.keys = object.Keys{
		ID: config["s3.access-key-id"], Secret: config["s3.secret-access-key"], Token: config["s3.session-token"],
	}.Encode()
	return &state{version: v}, nil
}

func (p *restPointer) explain(ctx context.Context, err error) error {
	if errors.As(err, new(*sqlerr.Error)) {
		return err
	}
	return explain(ctx, err)
}

func (p *restPointer) load(ctx context.Context) (*state, error) {
	var answer loaded
	if err := p.catalog.call(ctx, http.MethodGet, p.route, nil, &answer); err != nil {
		return nil, err
	}
	return p.stateOf(answer)
}

func (p *restPointer) current(ctx context.Context) (*state, error) {
	if first := p.unread.Swap(nil); first != nil {
		return first, nil
	}
	s, err := p.load(ctx)
	return s, p.explain(ctx, err)
}

// item is a requirement or an update, whose fields depend on its kind.
type item = map[string]any

func (u *update) request(base *state) (requirements, updates []item) {
	var parent *int64
	if base.snapshot != nil {
		parent = &base.snapshot.ID
	}
	requirements = []item{
		{"type": "assert-table-uuid", "uuid": base.UUID},
		{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent},
		{"type": "assert-current-schema-id", "current-schema-id": base.CurrentSchema},
	}
	if l := u.layout; l != nil {
		const lastAdded = -1
		requirements = append(requirements, item{
			"type": "assert-last-assigned-field-id", "last-assigned-field-id": base.LastColumnID,
		})
		updates = append(updates,
			item{"action": "add-schema", "schema": u.schema, "last-column-id": l.LastColumnID},
			item{"action": "set-current-schema", "schema-id": lastAdded})
		if !base.hasSpec(l.Spec.ID) {
			updates = append(updates, item{"action": "add-spec", "spec": l.Spec})
		}
		updates = append(updates, item{"action": "set-default-spec", "spec-id": l.Spec.ID})
	}
	for _, key := range slices.Sorted(maps.Keys(u.properties)) {
		if value := u.properties[key]; value == "" {
			updates = append(updates, item{"action": "remove-properties", "removals": []string{key}})
		} else {
			updates = append(updates, item{"action": "set-properties", "updates": map[string]string{key: value}})
		}
	}
	if s := u.snapshot; s != nil {
		updates = append(updates,
			item{"action": "add-snapshot", "snapshot": s},
			item{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": s.ID})
	}
	return requirements, updates
}

// swap sends this process's commits to a table one at a time. Some catalogs, such as SeaweedFS's, check a commit's
// requirements and apply it in two steps, and so lose one of two that arrive together.
func (p *restPointer) swap(ctx context.Context, base *state, u *update) (next *state, err error) {
	err = p.catalog.format.turnOf(base.UUID).Do(ctx, func() (err error) {
		next, err = p.send(context.WithoutCancel(ctx), base, u)
		return err
	})
	return next, err
}

// send knows that a commit has failed only from a status below 500. After any other answer, or none, it looks for
// its snapshot in the table.
func (p *restPointer) send(ctx context.Context, base *state, u *update) (*state, error) {
	requirements, updates := u.request(base)
	if updates == nil {
		return base, nil
	}
	err := p.catalog.call(ctx, http.MethodPost, p.route, item{"requirements": requirements, "updates": updates}, nil)
	switch status := statusOf(err); {
	case err == nil:
		return base, nil // A transaction ends with its commit, and the next one loads the table anew.
	case status == http.StatusConflict:
		return nil, tableformat.ErrBehind
	case status > 0 && status < http.StatusInternalServerError:
		return nil, explain(ctx, err)
	}
	for attempt := 0; attempt < 6 && u.snapshot != nil; attempt++ {
		if s, failure := p.load(ctx); failure == nil {
			if landed := s.find(u.snapshot.ID); landed != nil && landed.ManifestList == u.snapshot.ManifestList {
				return s, nil
			}
		}
		_ = object.Pause(ctx, 50*time.Millisecond<<attempt) // The context has no end.
	}
	return nil,
		sqlerr.New(sqlerr.CompletionUnknown, "cannot learn whether the Iceberg catalog took the commit: %v", err).
			WithHint("The transaction has committed whole or not at all. Look at the data before you run it again.")
}
