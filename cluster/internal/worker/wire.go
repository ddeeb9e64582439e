package worker

import (
	"errors"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// This file converts tasks and outcomes to and from their messages.

func encodeOutput(s *exchange.Status) *pb.Output {
	if s == nil {
		return nil
	}
	return &pb.Output{Id: s.ID.Encode(), Address: s.Address, Partitions: s.Partitions, Sizes: s.Sizes, Rows: s.Rows}
}

func decodeOutput(m *pb.Output) *exchange.Status {
	if m == nil {
		return nil
	}
	return &exchange.Status{
		ID: exchange.DecodeOutputID(m.Id), Address: m.Address, Partitions: m.Partitions, Sizes: m.Sizes, Rows: m.Rows,
	}
}

func encodeLabel(l exchange.Label) *pb.Label {
	return &pb.Label{
		Fingerprint: []byte(l.Fingerprint), Run: l.Run, Task: l.Task, Tasks: l.Tasks,
		Base: []byte(l.Base), Splits: []byte(l.Splits),
	}
}

func decodeLabel(m *pb.Label) exchange.Label {
	return exchange.Label{
		Fingerprint: string(m.GetFingerprint()), Run: m.GetRun(), Task: m.GetTask(), Tasks: m.GetTasks(),
		Base: string(m.GetBase()), Splits: string(m.GetSplits()),
	}
}

func encodeTask(t *Task) *pb.Task {
	m := &pb.Task{
		Id: t.ID.Encode(), Epoch: int32(t.Epoch), SeriesFrom: t.Source.From, SeriesTo: t.Source.To,
		Manager: t.Manager, MaxBytesInFlight: t.MaxInFlight, Adopt: encodeOutput(t.Adopt),
		Label: encodeLabel(t.Label), FromCache: t.FromCache, Express: t.Express, Compression: uint32(t.Compression),
		Role: t.Quota.Role, MemoryPercent: t.Quota.Memory, ScratchPercent: t.Quota.Scratch,
	}
	for _, s := range t.Source.Splits {
		m.Splits = append(
			m.Splits,
			&pb.Split{
				Path: []byte(s.Path), Version: s.Version, Group: int32(s.Group), Rows: s.Rows, Size: s.Size,
				Detail: []byte(s.Detail),
			},
		)
	}
	for _, blocks := range t.Inputs {
		m.Inputs = append(m.Inputs, encodeInput(blocks))
	}
	for i, wide := range t.Wide {
		m.Inputs[i] = &pb.Input{Directory: wide.Directory, From: wide.From, To: wide.To}
	}
	return m
}

func decodeTask(m *pb.Task) *Task {
	t := &Task{Epoch: int(m.Epoch), Wide: map[int]WideInput{}, Adopt: decodeOutput(m.Adopt),
		Label: decodeLabel(m.Label), FromCache: m.FromCache, Express: m.Express, Task: exec.Task{
			ID:          exchange.DecodeOutputID(m.Id),
			Source:      plan.Source{From: m.SeriesFrom, To: m.SeriesTo},
			Manager:     m.Manager,
			MaxInFlight: m.MaxBytesInFlight,
			Quota:       exchange.Quota{Role: m.Role, Memory: m.MemoryPercent, Scratch: m.ScratchPercent},
			Compression: exchange.Compression(m.Compression),
		}}
	for _, s := range m.Splits {
		t.Source.Splits = append(t.Source.Splits, tabular.Split{
			Path: string(s.Path), Version: s.Version, Group: int(s.Group), Rows: s.Rows, Size: s.Size,
			Detail: string(s.Detail),
		})
	}
	for i, input := range m.Inputs {
		t.Inputs = append(t.Inputs, decodeInput(t.ID.QueryID, input))
		if input.Directory != nil {
			t.Wide[i] = WideInput{Directory: input.Directory, From: input.From, To: input.To}
		}
	}
	return t
}

const numbersPerBlock = 5

func encodeInput(blocks []exchange.Block) *pb.Input {
	m := &pb.Input{Blocks: make([]int32, 0, numbersPerBlock*len(blocks))}
	indexes := map[string]int32{}
	for _, b := range blocks {
		index, known := indexes[b.Address]
		if !known {
			index = int32(len(m.Addresses))
			indexes[b.Address], m.Addresses = index, append(m.Addresses, b.Address)
		}
		output := b.First.Output
		m.Stage, m.Sizes = output.Stage, append(m.Sizes, b.Sizes...)
		m.Blocks = append(m.Blocks, index, output.Task, output.Attempt, b.First.Index, int32(len(b.Sizes)))
	}
	return m
}

func decodeInput(query exchange.QueryID, m *pb.Input) (blocks []exchange.Block) {
	sizes := m.Sizes
	for n := range slices.Chunk(m.Blocks, numbersPerBlock) {
		first := exchange.ChunkID{
			Output: exchange.OutputID{QueryID: query, Stage: m.Stage, Task: n[1], Attempt: n[2]}, Index: n[3],
		}
		blocks = append(blocks, exchange.Block{Address: m.Addresses[n[0]], First: first, Sizes: sizes[:n[4]]})
		sizes = sizes[n[4]:]
	}
	return blocks
}

func encodeOutcome(o Outcome) *pb.Outcome {
	read := o.Metrics.Read
	m := &pb.Outcome{
		Id:          o.ID.Encode(),
		LocalBlocks: read.LocalBlocks, RemoteBlocks: read.RemoteBlocks, LocalBytes: read.LocalBytes,
		RemoteBytes:    read.RemoteBytes,
		FetchWaitNanos: int64(read.Wait), PeakBytesInFlight: read.PeakInFlight, SpilledBytes: o.Metrics.Spilled,
		WireBytes: read.WireBytes, StoredBytes: read.StoredBytes, ShareDone: o.Metrics.ShareDone,
		Nanos:           int64(o.Metrics.Time),
		SharedNanos:     int64(o.Metrics.SharedTime),
		SharedPathNanos: int64(o.Metrics.SharedPath),
	}
	for _, op := range o.Metrics.Operators {
		m.Operators = append(m.Operators, &pb.OperatorMetrics{
			Rows: op.Rows, Nanos: int64(op.Time), PeakMemory: op.PeakMemory, SpilledBytes: op.Spilled,
			Files: op.Files, Requests: op.Requests, CacheHits: op.CacheHits,
		})
	}
	if o.Err != nil {
		m.Result = &pb.Outcome_Failure{Failure: encodeFailure(o.Err)}
	} else if o.Output != nil {
		m.Result = &pb.Outcome_Output{Output: encodeOutput(o.Output)}
	}
	return m
}

func decodeOutcome(m *pb.Outcome) Outcome {
	o := Outcome{ID: exchange.DecodeOutputID(m.Id), Output: decodeOutput(m.GetOutput())}
	o.Metrics = exec.Metrics{
		Spilled: m.SpilledBytes, ShareDone: m.ShareDone,
		Time:       time.Duration(m.Nanos),
		SharedTime: time.Duration(m.SharedNanos),
		SharedPath: time.Duration(m.SharedPathNanos),
	}
	o.Metrics.Read = exchange.ReadMetrics{
		LocalBlocks: m.LocalBlocks, RemoteBlocks: m.RemoteBlocks, LocalBytes: m.LocalBytes, RemoteBytes: m.RemoteBytes,
		WireBytes: m.WireBytes, StoredBytes: m.StoredBytes,
		Wait: time.Duration(m.FetchWaitNanos), PeakInFlight: m.PeakBytesInFlight,
	}
	for _, op := range m.Operators {
		o.Metrics.Operators = append(o.Metrics.Operators, exec.OperatorMetrics{
			Rows: op.Rows, Time: time.Duration(op.Nanos), PeakMemory: op.PeakMemory, Spilled: op.SpilledBytes,
			Files: op.Files, Requests: op.Requests, CacheHits: op.CacheHits,
		})
	}
	if m.GetFailure() != nil {
		o.Err = decodeFailure(m.GetFailure())
	}
	return o
}

func encodeFailure(err error) *pb.Failure {
	if lost, ok := errors.AsType[*exchange.FetchError](err); ok {
		return &pb.Failure{
			Message:     []byte(lost.Cause.Error()),
			Lost:        lost.Output.Encode(),
			LostAt:      lost.Address,
			Unreachable: lost.Unreachable,
		}
	}
	known := sqlerr.From(err)
	return &pb.Failure{
		Code: string(known.Code), Message: []byte(known.Message), Detail: []byte(known.Detail), Hint: known.Hint,
		Table: known.Table, Constraint: known.Constraint, Disk: errors.As(err, new(exchange.DiskError)),
	}
}

func decodeFailure(m *pb.Failure) error {
	known := &sqlerr.Error{
		Code: sqlerr.Code(m.GetCode()), Message: string(m.GetMessage()), Detail: string(m.GetDetail()),
		Hint:  m.GetHint(),
		Table: m.GetTable(), Constraint: m.GetConstraint(),
	}
	switch {
	case m.GetLost() != nil:
		return &exchange.FetchError{
			Output:      exchange.DecodeOutputID(m.Lost),
			Address:     m.LostAt,
			Unreachable: m.Unreachable,
			Cause:       errors.New(known.Message),
		}
	case m.GetDisk():
		return exchange.DiskError{Cause: known}
	default:
		return known
	}
}
