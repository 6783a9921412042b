package transporttest

import (
	"os"
	"testing"

	"example.com/drover/internal/executor"
	"example.com/drover/internal/executor/helper/locate"
)

// Main is the TestMain of a package whose test binary stands in for the helper.
func Main(m *testing.M) {
	executor.RunIfHelper()
	// The race detector would hold each helper back for a second as it exits.
	_ = os.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0") // the name is valid
	m.Run()
}

// Helpers returns the test binary as the helper. It needs Main.
func Helpers(t testing.TB) *locate.Helpers {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return &locate.Helpers{Path: self}
}
