package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file turns a write into an update of a table's metadata, and writes the manifests that it needs.

// update is what one commit changes in a table's metadata.
type update struct {
	millis int64
	// These are nil where they stay as they are. layout has the ids and the spec that go with schema.
	schema   *schema
	layout   *layout
	snapshot *snapshot
	// properties holds those to set, and with an empty value those to remove.
	properties map[string]string
	// written lists the files that only this update names.
	written []object.Info
}

// newUpdate returns the update without its snapshot, and the version that results.
func (s *state) newUpdate(w *tableformat.Write) (*update, *version, error) {
	u := &update{millis: max(w.Time.UnixMilli(), s.Updated), properties: map[string]string{}}
	if w.Definition == nil {
		return u, s.version, nil
	}
	if err := json.Unmarshal(w.Definition, &u.layout); err != nil {
		return nil, nil, err
	}
	u.schema = &schema{Type: "struct", Fields: u.layout.Fields}
	for _, known := range s.Schemas {
		u.schema.ID = max(u.schema.ID, known.ID+1)
	}
	for key := range s.Properties {
		if strings.HasPrefix(key, typeKey) || strings.HasPrefix(key, defaultKey) {
			u.properties[key] = ""
		}
	}
	maps.Copy(u.properties, u.layout.Properties)
	defined, err := s.after(u)
	return u, defined, err
}

// maxEarlier is how many metadata files the newest one lists.
const maxEarlier = 100

// after returns the version that an update gives. It keeps all that other engines have put in the metadata.
func (v *version) after(u *update) (*version, error) {
	top := map[string]json.RawMessage{}
	set := func(key string, value any) { top[key], _ = json.Marshal(value) } // Every part of these has a form.
	extend := func(key string, item any) {
		var items []json.RawMessage
		_ = json.Unmarshal(top[key], &items) // It has been read before, if it is there.
		last, _ := json.Marshal(item)
		set(key, append(items, last))
	}
	text := v.text
	if text == nil {
		text = fmt.Appendf(nil, `{"format-version": 2, "table-uuid": "%s", "location": %s, "last-sequence-number": 0,
			"sort-orders": [{"order-id": 0, "fields": []}], "default-sort-order-id": 0, "snapshots": []}`,
			uuid.NewString(), jsonb.Quote(v.folder))
	}
	if err := json.Unmarshal(text, &top); err != nil {
		return nil, err
	}
	set("last-updated-ms", u.millis)
	if v.path != "" {
		set("metadata-log", append(
			slices.Clip(v.Earlier[max(len(v.Earlier)+1-maxEarlier, 0):]), earlierFile{v.path, v.Updated},
		))
	}
	properties := map[string]string{}
	maps.Copy(properties, v.Properties)
	maps.Copy(properties, u.properties)
	maps.DeleteFunc(properties, func(key, value string) bool {
		return value == "" && strings.HasPrefix(key, "zarrow.")
	})
	set("properties", properties)
	if l := u.layout; l != nil {
		extend("schemas", u.schema)
		set("current-schema-id", u.schema.ID)
		set("last-column-id", max(l.LastColumnID, v.LastColumnID))
		if !v.hasSpec(l.Spec.ID) {
			extend("partition-specs", l.Spec)
		}
		lastPartitionID := max(v.LastPartitionID, 999)
		for _, p := range l.Spec.Fields {
			lastPartitionID = max(lastPartitionID, p.ID)
		}
		set("default-spec-id", l.Spec.ID)
		set("last-partition-id", lastPartitionID)
	}
	if s := u.snapshot; s != nil {
		refs := map[string]map[string]json.RawMessage{}
		_ = json.Unmarshal(top["refs"], &refs) // It has been read before, if it is there.
		if refs["main"] == nil {
			refs["main"] = map[string]json.RawMessage{"type": []byte(`"branch"`)}
		}
		refs["main"]["snapshot-id"] = fmt.Append(nil, s.ID)
		set("refs", refs)
		extend("snapshots", s)
		extend("snapshot-log", snapshot{ID: s.ID, Millis: s.Millis})
		set("current-snapshot-id", s.ID)
		set("last-sequence-number", s.Sequence)
	}
	text, _ = json.Marshal(top)
	next := &version{format: v.format, files: v.files, guard: v.guard, folder: v.folder, keys: v.keys}
	return next, next.parse(text, tableformat.Travel{})
}

func (v *version) hasSpec(id int64) bool {
	return slices.ContainsFunc(v.Specs, func(s partitionSpec) bool { return s.ID == id })
}

// addSnapshot writes the manifests of a change, and their list.
func (v *version) addSnapshot(ctx context.Context, u *update, c tableformat.Change) error {
	s := v.newSnapshot(u, c)
	kept, err := v.manifestList(ctx)
	if err != nil {
		return err
	}
	made, kept, err := v.arrange(ctx, kept, c)
	if err != nil {
		return err
	}
	store := func(name string, data []byte) (uri string, err error) {
		name = logFolder + "/" + name
		path := object.Join(v.folder, name)
		if err := v.guard(path); err != nil {
			return "", err
		}
		u.written = append(u.written, object.Info{Path: path})
		err = object.Put(object.WithKeys(ctx, v.keys), v.files.Store, path, data)
		return object.Join(v.Location, name), object.Failure("write", path, err)
	}
	var list []manifestFile
	for _, m := range made {
		data, listed := v.encodeManifest(m, s)
		listed.path, err = store(uuid.NewString()+"-m0.avro", data)
		if err != nil {
			return err
		}
		list = append(list, listed)
	}
	u.snapshot = s
	s.ManifestList, err = store(
		fmt.Sprintf("snap-%d-0-%s.avro", s.ID, uuid.NewString()), encodeList(append(list, kept...), s),
	)
	return err
}

// newSnapshot takes its sequence number for its id where it can, so that versions count up.
func (v *version) newSnapshot(u *update, c tableformat.Change) *snapshot {
	s := &snapshot{ID: v.LastSequence + 1, Sequence: v.LastSequence + 1, Millis: u.millis, Schema: &v.CurrentSchema}
	for v.find(s.ID) != nil {
		s.ID = rand.Int64()
	}
	s.Summary = map[string]string{
		"operation": "overwrite", roleKey: c.Role, operationKey: c.Operation, blindKey: fmt.Sprint(c.Blind),
	}
	switch {
	case c.Rearranges:
		s.Summary["operation"] = "replace"
	case len(c.Removed) == 0:
		s.Summary["operation"] = "append"
	case len(c.Added) == 0:
		s.Summary["operation"] = "delete"
	}
	total, err := int64(0), error(nil)
	if v.snapshot != nil {
		s.Parent = &v.snapshot.ID
		total, err = strconv.ParseInt(v.snapshot.Summary["total-records"], 10, 64)
	}
	for _, f := range c.Added {
		total += f.Rows
	}
	for _, f := range c.Removed {
		total -= f.Rows
	}
	if err == nil {
		s.Summary["total-records"] = fmt.Sprint(total)
	}
	return s
}

// arrange returns the manifests that a change must write, and those of a list that stay. It writes again those that
// lose a file, and the small ones once there are many.
func (v *version) arrange(
	ctx context.Context, list []manifestFile, c tableformat.Change,
) (made []*manifest, kept []manifestFile, err error) {
	const manyManifests, smallBytes = 100, 1 << 20
	of := func(spec partitionSpec) *manifest {
		i := slices.IndexFunc(made, func(m *manifest) bool { return m.spec.ID == spec.ID })
		if i < 0 {
			i, made = len(made), append(made, &manifest{spec: spec})
		}
		return made[i]
	}
	removed := map[string]bool{}
	for _, f := range c.Removed {
		removed[f.Name()] = true
	}
	isRemoved := func(e *entry) bool {
		name, _ := v.name(e) // Listing the files has met any error.
		return removed[name]
	}
	for _, m := range slices.Backward(list) {
		var entries []*entry
		merges := len(list) > manyManifests && m.length < smallBytes
		if m.content == holdsData && (merges || len(removed) > 0) {
			entries, err = v.entries(ctx, m)
			if err != nil {
				return nil, nil, err
			}
			if merges || len(entries) == 0 || slices.ContainsFunc(entries, isRemoved) {
				for _, e := range entries {
					of(partitionSpec{e.spec, v.spec(e.spec)}).add(e, int64(deleted*vector.Bit(isRemoved(e))))
				}
				continue
			}
		}
		kept = append(kept, m)
	}
	slices.Reverse(kept)
	for _, f := range c.Added {
		e, spec, err := entryFor(f)
		if err != nil {
			return nil, nil, err
		}
		if !object.IsAbs(e.path) {
			e.path = object.Join(v.Location, e.path)
		}
		// A file that is put back keeps its sequence number, so that its deletes apply to it again.
		of(spec).add(e, int64(added*vector.Bit(e.snapshot == 0)))
	}
	return made, kept, nil
}
