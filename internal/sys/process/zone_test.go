package process

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestZoneIsReadAfresh(t *testing.T) {
	summer := time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC)
	check := func(tz, want string) {
		t.Helper()
		if got := summer.In(Environment{"TZ=" + tz}.Zone()).Format("15:04 MST"); got != want {
			t.Errorf("TZ=%s gives %s, not %s", tz, got, want)
		}
	}
	check("", "12:00 UTC")
	check("JST-9", "21:00 JST")
	check("CET-1CEST,M3.5.0,M10.5.0/3", "14:00 CEST")
	check("/no/such/file", "12:00 UTC")
	path := filepath.Join(t.TempDir(), "localtime")
	for rule, want := range map[string]string{"AAA-1": "13:00 AAA", "BBB+2": "10:00 BBB"} {
		if err := os.WriteFile(path, zoneFileFor(rule), 0o600); err != nil {
			t.Fatal(err)
		}
		check(":"+path, want)
	}
}
