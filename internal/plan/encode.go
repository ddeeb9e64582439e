package plan

import (
	"bytes"
	"encoding/gob"
)

func init() {
	for _, n := range []Node{&Scan{}, &Values{}, &Series{}, &Read{}, &Filter{}, &Project{}, &Sort{}, &Limit{},
		&Aggregate{}, &Join{}, &Write{},
		&Union{}, &Recursion{}, &Previous{}, &Unnest{}, &Window{}} {
		gob.Register(n)
	}
}

// Encode writes what all the stage's tasks need in common. Only the same protocol version can read it.
func (s *Stage) Encode() ([]byte, error) {
	common := *s
	common.Sources = nil
	var buf bytes.Buffer
	err := gob.NewEncoder(&buf).Encode(&common)
	return buf.Bytes(), err
}

// DecodeStage undoes Encode.
func DecodeStage(data []byte) (*Stage, error) {
	s := new(Stage)
	return s, gob.NewDecoder(bytes.NewReader(data)).Decode(s)
}
