package history

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrowdb/zarrow/internal/object"
)

// A segment is a file of statements that have ended. It never changes. It is a zstd stream of two gob values: the
// statements without their details, and then the details. So a listing reads only the first.

// Span encloses some statements. A segment's name is its span, so that a search can pass over it unread.
type Span struct {
	FirstStart, LastStart time.Time
	MinID, MaxID          int64
	Longest               time.Duration
	Count                 int
}

const segmentName = "%d-%d-%d-%d-%d-%d.statements"

func spanOf(statements []*Statement) Span {
	first := statements[0]
	span := Span{FirstStart: first.Started, LastStart: first.Started, MinID: first.ID, Count: len(statements)}
	for _, s := range statements {
		if s.Started.Before(span.FirstStart) {
			span.FirstStart = s.Started
		}
		if s.Started.After(span.LastStart) {
			span.LastStart = s.Started
		}
		span.MinID = min(span.MinID, s.ID)
		span.MaxID = max(span.MaxID, s.ID)
		span.Longest = max(span.Longest, s.Elapsed())
	}
	return span
}

func (s Span) name() string {
	first, last := s.FirstStart.UnixNano(), s.LastStart.UnixNano()
	return fmt.Sprintf(segmentName, first, last, s.MinID, s.MaxID, s.Longest.Nanoseconds(), s.Count)
}

type segment struct {
	object.Info
	Span
}

// parseSegment reports false for any other file.
func parseSegment(file object.Info) (segment, bool) {
	s := segment{Info: file}
	var first, last int64
	_, err := fmt.Sscanf(file.Name(), segmentName, &first, &last, &s.MinID, &s.MaxID, &s.Longest, &s.Count)
	s.FirstStart, s.LastStart = time.Unix(0, first), time.Unix(0, last)
	return s, err == nil && s.name() == file.Name()
}

// storedDetails are those of one run of one statement, both by their indexes.
type storedDetails struct {
	Statement, Run int
	Details        *Details
}

func encodeSegment(compressor *zstd.Encoder, statements []*Statement) ([]byte, error) {
	briefs := make([]*Statement, len(statements))
	var details []storedDetails
	for i, s := range statements {
		briefs[i] = s.withoutDetails()
		for j, run := range s.Runs {
			if run.Details != nil {
				details = append(details, storedDetails{i, j, run.Details})
			}
		}
	}
	var data bytes.Buffer
	compressor.Reset(&data)
	encoder := gob.NewEncoder(compressor)
	if err := encoder.Encode(briefs); err != nil {
		return nil, err
	}
	if err := encoder.Encode(details); err != nil {
		return nil, err
	}
	err := compressor.Close()
	return data.Bytes(), err
}

func decodeSegment(data []byte, withDetails bool) (statements []*Statement, err error) {
	stream, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	decoder := gob.NewDecoder(stream)
	if err := decoder.Decode(&statements); err != nil || !withDetails {
		return statements, err
	}
	var details []storedDetails
	if err := decoder.Decode(&details); err != nil {
		return nil, err
	}
	for _, d := range details {
		if uint(d.Statement) >= uint(len(statements)) || uint(d.Run) >= uint(len(statements[d.Statement].Runs)) {
			return nil, fmt.Errorf("it has details for statement %d, which it lacks", d.Statement)
		}
		statements[d.Statement].Runs[d.Run].Details = d.Details
	}
	return statements, nil
}
