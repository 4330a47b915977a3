package batch

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
)

const (
	// setBatchSize is the most requests of a set that share a transaction. It is larger than maxSize, because nobody is
	// waiting for one of these requests, and a larger batch spreads its round trips over more of them.
	setBatchSize = 100
	// concurrentSetBatches is how many batches of all sets run at once. It bounds the connections that background work
	// takes from live requests.
	concurrentSetBatches = 2
	// SetSize is the number of requests that DoAll works on at once. It suits a caller that reads its work one set at a time.
	SetSize = setBatchSize * concurrentSetBatches
)

// Outcome is the result or the error of one request in a set.
type Outcome[Result any] struct {
	Result Result
	Err    error
}

// DoAll runs a set of requests for background work, and returns their outcomes in the same order. The requests get batches of their
// own, so the callers of Do never wait in line behind them. As with Do, one request's failure does not fail the others.
func (g *GroupCommit[Request, Result]) DoAll(ctx context.Context, requests []Request) []Outcome[Result] {
	calls := make([]*Call[Request, Result], len(requests))
	for i, request := range requests {
		calls[i] = &Call[Request, Result]{Request: request, ctx: ctx}
	}
	var batches sync.WaitGroup
	for batch := range slices.Chunk(calls, setBatchSize) {
		batches.Go(func() { g.answerAll(ctx, batch) })
	}
	batches.Wait()

	outcomes := make([]Outcome[Result], len(calls))
	for i, call := range calls {
		outcomes[i] = Outcome[Result]{Result: call.result, Err: call.err}
	}
	return outcomes
}

// answerAll waits for a free slot among the batches of sets, and then runs the calls until each has its answer.
func (g *GroupCommit[Request, Result]) answerAll(ctx context.Context, calls []*Call[Request, Result]) {
	select {
	case g.runningSets <- struct{}{}:
		defer func() { <-g.runningSets }()
	case <-ctx.Done():
		for _, call := range calls {
			call.Answer(call.result, fmt.Errorf("wait for other background work: %w", ctx.Err()))
		}
		return
	}

	waiting, hasFailed := slices.Clone(calls), false
	for len(waiting) > 0 {
		if len(waiting) > 1 && !hasFailed {
			if err := g.run(ctx, waiting); err != nil {
				slog.DebugContext(ctx, "a batch failed, so its requests are run one by one", "error", err)
				hasFailed = true
			}
			waiting = slices.DeleteFunc(waiting, func(call *Call[Request, Result]) bool { return call.isAnswered })
		}
		// A batch leaves out the calls whose locks are busy. The first of them now waits for its locks. The others then
		// try together again, because one transaction, such as another node's batch, often held all of their locks.
		if len(waiting) > 0 {
			waiting[0].Answer(g.runAlone(ctx, waiting[0]))
			waiting = waiting[1:]
		}
	}
}
