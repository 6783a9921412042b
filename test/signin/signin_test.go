//go:build lab

// Package signin tests the backends of external_auth against Debian's slapd and PAM.
package signin

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/server/signin"
)

const (
	denied     = string(api.Unauthenticated)
	outOfOrder = string(api.Unavailable)

	// gateName is what this program is called inside a lab host, where it stands in for the server.
	gateName = "gate"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == gateName {
		fmt.Print(signIn(os.Args[1], os.Args[2], os.Args[3], os.Stderr, os.Args[4:]...))
		return
	}
	m.Run()
}

func configure(settings string, log io.Writer) (*signin.Gate, error) {
	dir, err := os.MkdirTemp("", "drover-signin")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "config.yml"), []byte(settings), 0o600); err != nil {
		return nil, err
	}
	raw, file, err := conf.Read("", dir)
	if err != nil {
		return nil, err
	}
	gate, _, err := signin.Configure(raw, file, slog.New(slog.NewTextHandler(log, nil)))
	return gate, err
}

// signIn returns the user's groups in brackets, or the code of the refusal.
// Given a command, it runs that after signing in, and returns whether the login still holds.
func signIn(settings, user, password string, log io.Writer, command ...string) string {
	gate, err := configure(settings, log)
	if err != nil {
		return err.Error()
	}
	proof, err := gate.Check(context.Background(), "here", &api.Login{User: user, Password: password})
	if err != nil {
		return string(api.CodeOf(err))
	}
	if len(command) == 0 {
		return "[" + strings.Join(proof.Groups, "|") + "]"
	}
	if err := exec.Command(command[0], command[1:]...).Run(); err != nil {
		return err.Error()
	}
	entry, err := gate.Refresh(context.Background(), proof.Account)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(proof.HoldsFor(entry))
}

// try is one sign-in, what signIn should return, and a part of the log.
type try struct{ settings, user, password, want, logged string }

func (c try) judge(t *testing.T, got, log string) {
	t.Helper()
	if got != c.want || !strings.Contains(log, c.logged) || strings.Contains(log, "secret") {
		t.Errorf("%+v\ngot %s, and the log has: %s", c, got, log)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
