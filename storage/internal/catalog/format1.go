package catalog

import (
	"encoding/json"
	"maps"
	"slices"
)

// migrateFormat1 reads a record of format 1 as one of today's. Nothing is written, so no crash can harm it:
// the log simply goes on in the new format after its last old record.
//
// Format 1 kept comments by the columns' names, and views knew their tables' columns by their order.
// That order is the one in which Identify gives IDs to a table that has none recorded.
func migrateFormat1(data []byte) ([]*Commit, error) {
	var old struct {
		Put []struct {
			Entry
			Comments map[string]string `json:"comments"`
		} `json:"put"`
		Delete []string `json:"delete"`
	}
	if err := json.Unmarshal(data, &old); err != nil {
		return nil, err
	}
	c := &Commit{Change: Change{Delete: old.Delete}}
	for _, put := range old.Put {
		e := put.Entry
		e.Comment = put.Comments[""]
		for _, name := range slices.Sorted(maps.Keys(put.Comments)) {
			if e.Kind == Table && name != "" {
				e.Columns = append(e.Columns, Column{Name: name})
			}
		}
		for i, column := range e.Columns {
			e.Columns[i].Comment = put.Comments[column.Name]
		}
		for i, read := range e.Reads {
			for n := range read.Columns {
				e.Reads[i].ColumnIDs = append(e.Reads[i].ColumnIDs, int32(n+1))
			}
		}
		c.Put = append(c.Put, &e)
	}
	return []*Commit{c}, nil
}
