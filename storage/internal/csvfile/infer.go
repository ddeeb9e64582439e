// Package csvfile reads CSV and TSV files as people save them.
package csvfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// InferSchema reads a whole file, on all cores, to find its layout, its columns' types and where it can be split.
func InferSchema(ctx context.Context, file object.File, size int64, o cell.Options) (*cell.InferredSchema, error) {
	o.Fill = o.Fill || o.Keep
	for width := 0; ; {
		s, err := infer(ctx, file, size, o, width)
		long, isLong := errors.AsType[*longRow](err)
		if !isLong {
			return s, err
		}
		// The columns that turn out to be empty are dropped, so a generous guess spares further passes.
		width = min(2*long.fields, cell.MaxColumns)
	}
}

// infer gives the table at least so many columns.
func infer(ctx context.Context, file object.File, size int64, o cell.Options, width int) (*cell.InferredSchema, error) {
	stream, err := cell.Open(file, size, o.Encoding)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	sampled := sampleBytes
	if !stream.Whole {
		sampled = int(min(sampleBytes, size+1))
	}
	source := bufio.NewReaderSize(stream, sampled)
	start, err := source.Peek(sampled)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	h, err := sniff(start, o)
	checked := start[:cmp.Or(
		max(h.start, bytes.LastIndexByte(start, '\n')), min(len(start), bytes.LastIndexByte(start, 0)+1),
	)]
	err = cmp.Or(cell.CheckText(checked, 1), err)
	if err != nil { // a wrong encoding explains any other fault
		return nil, err
	}
	h.names = columnNames(h.names, max(width, len(h.names)))
	s := &inferrer{fill: o.Fill, keep: o.Keep, firstRows: h.rows, guesses: newGuesses(len(h.names))}
	s.Notices, s.UsualMark = h.notices, "."
	if h.dialect.Delimiter == ';' { // chosen where the comma is the decimal mark, but not only there
		s.UsualMark = ""
	}
	s.Layout = cell.Layout{Names: h.names, Whole: stream.Whole, Encoding: o.Encoding, Dialect: h.dialect, Null: o.Null}
	chunker := &csv.Chunker{Dialect: h.dialect, Source: source, Line: 1 + csv.Lines(start[:h.start])}
	_, _ = source.Discard(h.start) // it has been peeked at
	if err := s.run(ctx, chunker, stream.Start+int64(h.start)); err != nil {
		return nil, err
	}
	return s.finish(o), nil
}

type inferrer struct {
	cell.InferredSchema
	fill, keep bool
	firstRows  []sampleRow
	guesses    []cell.Guess
	// bare is set once a field with no quotes has been seen, and quotedEmpty once "" has.
	bare        bool
	quotedEmpty []bool
}

func newGuesses(n int) []cell.Guess { return slices.Repeat([]cell.Guess{cell.NewGuess()}, n) }

// finding is what one chunk holds. Its buffers serve one chunk after another.
type finding struct {
	cell.Part
	batch
	data        []byte
	guesses     []cell.Guess
	bare        bool
	quotedEmpty []bool
	done        chan error
}

// run examines several chunks at once, and takes their findings in order so that the first fault is the one reported.
func (s *inferrer) run(ctx context.Context, chunker *csv.Chunker, offset int64) (err error) {
	var pending []*finding
	defer func() {
		for _, f := range pending {
			err = cmp.Or(err, s.absorb(f))
		}
	}()
	s.quotedEmpty = make([]bool, len(s.Names))
	for first := true; ctx.Err() == nil; first = false {
		f := &finding{done: make(chan error, 1)}
		if len(pending) >= 2*runtime.GOMAXPROCS(0) {
			f, pending = pending[0], pending[1:]
			if err := s.absorb(f); err != nil {
				return err
			}
		}
		f.Part = cell.Part{From: offset, Line: chunker.Line}
		f.data, err = chunker.Next(f.data)
		if err != nil || len(f.data) == 0 {
			return err
		}
		if chunker.Ended() && !s.keep {
			f.data = f.data[:s.trimFooter(f.data, f.Line, first)]
		}
		offset += int64(len(f.data))
		f.To, pending = offset, append(pending, f)
		go func() { f.done <- s.examine(f, first) }()
	}
	return ctx.Err()
}

func (s *inferrer) examine(f *finding, first bool) (err error) {
	defer sqlerr.Recover(&err)
	width, scanner := len(s.Names), &csv.Scanner{Dialect: s.Dialect, Data: f.data}
	f.guesses, f.quotedEmpty = newGuesses(width), make([]bool, width)
	for err = cell.CheckText(f.data, f.Line); err == nil && scanner.More(); f.Rows += int64(f.rows) {
		err = f.fill(scanner, &s.Layout, s.fill, f.Line)
		if err != nil {
			break
		}
		for column := range width {
			guess := &f.guesses[column]
			for at := column; at < len(f.fields); at += width {
				field := f.fields[at]
				text := scanner.Text(field)
				f.bare = f.bare || !field.Quoted
				if text == "" || (s.Null != nil && text == *s.Null) {
					f.quotedEmpty[column] = f.quotedEmpty[column] || field.Quoted
				} else {
					guess.Add(text)
					if first {
						guess.Sample(text)
					}
				}
			}
		}
	}
	return err
}

func (s *inferrer) absorb(f *finding) error {
	if err := <-f.done; err != nil {
		return err
	}
	s.AddRows(f.Part)
	s.bare = s.bare || f.bare
	for i := range s.guesses {
		s.guesses[i].Merge(&f.guesses[i])
		s.quotedEmpty[i] = s.quotedEmpty[i] || f.quotedEmpty[i]
	}
	return nil
}

func (s *inferrer) finish(o cell.Options) *cell.InferredSchema {
	mark, names := cmp.Or(cell.DecimalMark(s.guesses, s.UsualMark), s.UsualMark), s.Names
	// A delimiter at the end of every line makes no column.
	for last := len(names) - 1; last > 0 && s.guesses[last].IsEmpty() &&
		names[last] == fmt.Sprint("column", last+1); last-- {
		names = names[:last]
	}
	s.Names, s.AllQuoted = nil, !s.bare
	for i, name := range names {
		t, style := s.guesses[i].Settle(mark, o)
		if t.Kind == types.Unknown && s.quotedEmpty[i] && s.bare {
			t = types.Of(types.Text)
		}
		s.AddColumn(name, t, style, &s.guesses[i], o)
		s.Guesses = append(s.Guesses, s.guesses[i].WithoutSample())
	}
	return new(s.InferredSchema) // so that the inferrer's own memory is freed
}
