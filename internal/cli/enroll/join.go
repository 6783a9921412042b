package enroll

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
)

const (
	firstPause = 20 * time.Millisecond
	// lookInterval is how often the service is looked at while it has not connected.
	lookInterval = time.Second
	// tokenMargin is what a token lives beyond the wait, for the restart before that.
	tokenMargin = 5 * time.Minute

	// lookScript gives the service's pid, how many errors that process has logged, and the last lines.
	lookScript = readPID + `
journalctl -q -o cat -b "_PID=$pid" _SYSTEMD_UNIT=` + service + `.service 2>/dev/null | grep -c level=ERROR
journalctl -q -o cat -n 8 -u ` + service + ` 2>&1
exit 0`
)

func parsePID(text string) int {
	pid, _ := strconv.Atoi(strings.TrimPrefix(text, "pid=")) // 0, as systemd has it, if there is none
	return pid
}

// isConnected asks about one process, so that neither the one before a restart
// nor another machine with this id passes for it.
func (h *hostWork) isConnected(ctx context.Context, pid int) (bool, error) {
	found, err := h.Client.Hosts(ctx, api.HostQuery{Target: job.Target{Expression: h.id, Match: "list"}})
	if err != nil {
		return false, err
	}
	return pid != 0 && len(found.Hosts) == 1 && found.Hosts[0].State == api.Connected && found.Hosts[0].PID == pid, nil
}

// start has the service run as the files say, and waits for it to connect.
func (h *hostWork) start(ctx context.Context, found *survey, mustJoin bool) (err error) {
	what := "restart the service"
	if found.pid == 0 {
		what = "start the service"
	}
	if h.Runner.Check { // systemd may not have the unit yet
		h.changes = append(h.changes, what)
		return nil
	}
	if mustJoin {
		token, issueErr := h.Client.NewToken(ctx, api.TokenRequest{Host: h.id, TTL: job.Seconds((h.ConnectTimeout + tokenMargin).Seconds())})
		if issueErr != nil {
			return issueErr
		}
		h.Runner.Secrets.Add(token.Text)
		defer func() {
			if withdrawErr := h.withdraw(ctx, token); err == nil {
				err = withdrawErr
			}
		}()
		if _, err := h.run(ctx, "copy", "content", token.Text, "dest", tokenPath, "owner", "root", "mode", "0600"); err != nil {
			return err
		}
	}
	if err := h.change(ctx, what, "systemd_service", "name", service, "daemon_reload", true, "enabled", true, "state", "restarted"); err != nil {
		return err
	}
	return h.await(ctx)
}

// withdraw ends a token, spent or not, even after Ctrl-C.
func (h *hostWork) withdraw(ctx context.Context, token *api.Token) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wire.CancelGrace)
	defer cancel()
	revokeErr := h.Client.RevokeToken(ctx, token.ID)
	_, err := h.run(ctx, "file", "path", tokenPath, "state", "absent")
	return errors.Join(revokeErr, err)
}

func (h *hostWork) await(ctx context.Context) error {
	deadline := time.Now().Add(h.ConnectTimeout)
	for isFirst := true; ; isFirst = false {
		output, err := h.shell(ctx, lookScript)
		if err != nil {
			return err
		}
		pid, rest, _ := strings.Cut(output, "\n")
		errorCount, log, _ := strings.Cut(rest, "\n")
		switch {
		case isFirst: // the journal may not have its last lines yet
		case parsePID(pid) == 0:
			return fmt.Errorf("the agent does not stay running. Its log ends:\n%s", log)
		case errorCount != "0":
			return fmt.Errorf("the agent cannot join. Its log ends:\n%s", log)
		case time.Now().After(deadline):
			const format = "the agent has not connected within %v; if it cannot reach these addresses, give --server. Its log ends:\n%s"
			return fmt.Errorf(format, h.ConnectTimeout, log)
		}
		if isConnected, err := h.connectsSoon(ctx, parsePID(pid)); isConnected || err != nil {
			return err
		}
	}
}

func (h *hostWork) connectsSoon(ctx context.Context, pid int) (bool, error) {
	for pause := firstPause; pause < lookInterval; pause *= 2 {
		if err := delay.Sleep(ctx, pause); err != nil {
			return false, err
		}
		if isConnected, err := h.isConnected(ctx, pid); isConnected || err != nil {
			return isConnected, err
		}
	}
	return false, nil
}
