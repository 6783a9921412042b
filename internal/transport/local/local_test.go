package local

import (
	"path/filepath"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/transporttest"
)

func TestMain(m *testing.M) { transporttest.Main(m) }

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(t *testing.T) transporttest.Target {
		return transporttest.Target{Dialer: Dialer{transporttest.Helpers(t)}, Endpoint: transport.Endpoint{Connection: transport.Local}}
	})
}

func TestCallsRunInTheWorkingFolder(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := Dialer{transporttest.Helpers(t)}.Dial(t.Context(), transport.Endpoint{WorkDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	result, err := conn.Call(t.Context(), &wire.Call{Function: "shell", Args: value.DictOf("cmd", "pwd -P; printenv PWD")}, wire.Streams{})
	if got, want := result.Text("stdout"), dir+"\n"+dir; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	conn.Close()
	if conn.Alive() {
		t.Error("the connection is alive after Close")
	}
}
