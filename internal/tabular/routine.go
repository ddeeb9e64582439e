package tabular

import "strings"

// Routine is a function that is written in SQL. Its types are named as in a cast, with their schemas if they have any.
type Routine struct {
	Params []Parameter `json:"params,omitempty"`
	// Results has one without a name, unless the function gives rows of several columns.
	Results []Parameter `json:"results"`
	IsSet   bool        `json:"set,omitempty"`
	// Body is one query, in PostgreSQL's dialect.
	Body string `json:"body"`
	// IsStrict gives NULL, or no rows, if any argument is NULL.
	IsStrict bool `json:"strict,omitempty"`
	// Volatility is as it was declared. The planner goes by the body.
	Volatility string `json:"volatility,omitempty"`
}

// Parameter is one of a Routine's, or a column of its result.
type Parameter struct {
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Default string `json:"default,omitempty"`
}

// Signature tells a routine from the others of its name.
func (r *Routine) Signature() string {
	names := make([]string, len(r.Params))
	for i, p := range r.Params {
		names[i] = p.Type
	}
	return strings.Join(names, ", ")
}
