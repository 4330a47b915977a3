package compat

import "testing"

func TestEveryRowMustNameItsAppAndAddingAnAppChangesNoTable(t *testing.T) {
	t.Parallel()
	eachRelease(t, func(t *testing.T, dir string) {
		s, _ := restore(t, dir)
		s.DB.Hold("LOCK webhook_endpoints, daily_counts IN ACCESS SHARE MODE") // as a backup does

		s.Command("apps", "add", "game")

		for _, app := range []string{"default", "game"} {
			s.Command("webhooks", "add", "--app", app, "http://127.0.0.1:1/shared")
		}
		s.DB.Exec("INSERT INTO daily_counts (app_id, day, metric, label, total) SELECT id, '2020-01-01', 'mails', '', 1 FROM apps")
		s.DB.Expect("", "SELECT table_name FROM information_schema.columns WHERE column_name = 'app_id' AND column_default IS NOT NULL")
	})
}
