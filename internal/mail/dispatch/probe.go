package dispatch

import (
	"context"
	"time"
)

const (
	probeEvery = 2 * time.Second
	// probeLimit is long, so that a probe finds out how slow a slow relay is. Probes overlap meanwhile.
	probeLimit = time.Minute
)

// Run probes the relays whose breakers are open, until ctx ends. From then on, Wait returns without waiting.
func (d *Dispatcher) Run(ctx context.Context) {
	defer close(d.stopped)
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			d.startProbes(ctx)
		}
	}
}

func (d *Dispatcher) startProbes(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.lines {
		if l.breaker.wantsProbe(time.Now()) && l.probing < l.mailer.Relay.Connections {
			l.probing++
			go d.probe(ctx, l)
		}
	}
}

func (d *Dispatcher) probe(ctx context.Context, l *line) {
	result := l.mailer.Probe(ctx, probeLimit)
	d.mu.Lock()
	defer d.mu.Unlock()
	l.probing--
	l.breaker.recordProbe(result, time.Now())
	d.giveTurns()
}
