package server

import (
	"context"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/adaptor"

	"counterfoil/internal/apps"
	"counterfoil/internal/captcha"
	"counterfoil/internal/ledger"
	"counterfoil/internal/metrics"
)

// metricsApp returns the Fiber app for the listener that Prometheus scrapes.
func (n *Node) metricsApp() *fiber.App {
	sources := metrics.Sources{
		CheckDatabase: n.db.CheckWritable,
		Apps:          n.readApps,
		Queue:         n.readQueue,
		Webhooks:      n.readWebhooks,
		Surges:        n.readSurges,
	}
	if n.config.captcha != nil {
		for _, outcome := range captcha.Outcomes {
			sources.CaptchaOutcomes = append(sources.CaptchaOutcomes, string(outcome))
		}
	}
	app := n.newApp()
	app.Get("/metrics", adaptor.HTTPHandler(metrics.Handler(sources)))
	return app
}

func (n *Node) readApps(ctx context.Context) ([]ledger.App, error) {
	return apps.NewStore(n.db).List(ctx)
}

func (n *Node) readQueue(ctx context.Context) (metrics.Queue, error) {
	queue, err := n.reports.Queue(ctx)
	return metrics.Queue(queue), err
}

func (n *Node) readWebhooks(ctx context.Context) (all metrics.Webhooks, err error) {
	backlogs, err := n.reports.WebhookBacklogs(ctx)
	for _, backlog := range backlogs {
		all.Pending += backlog.Pending
		all.Missed += backlog.Missed
		all.Oldest = max(all.Oldest, backlog.OldestPending)
	}
	return all, err
}

func (n *Node) readSurges(ctx context.Context) (map[ledger.AppID]bool, error) {
	samples, err := n.reports.RecentSignups(ctx)
	surges := map[ledger.AppID]bool{}
	for _, sample := range samples {
		surges[sample.App] = sample.IsSurge()
	}
	return surges, err
}
