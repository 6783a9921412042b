package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
)

// checkExecutors refuses a chain that would not run a function exactly once.
func (s *Settings) checkExecutors(chain []string, splay float64) error {
	for i, name := range chain {
		switch runs := name == "direct_call" || name == "sudo"; {
		case !runs && name != "splay":
			return fmt.Errorf("there is no executor %.40q: there are splay, direct_call and sudo", name)
		case runs != (i == len(chain)-1):
			return errors.New("the executors must end with direct_call or sudo, and have neither before that")
		case name == "sudo" && s.SudoUser == "":
			return errors.New("the executor sudo needs sudo_user in the agent's configuration")
		}
	}
	if !(splay >= 0) {
		return errors.New("splaytime cannot be negative")
	}
	return nil
}

// splay waits for this host's turn, if the job or the agent asks for that.
func (h *Host) splay(ctx context.Context, work *job.Work) error {
	chain, window := h.config.Executors, cmp.Or(work.Splay, job.Seconds(h.config.Splay))
	if len(work.Executors) > 0 {
		chain = work.Executors
	} else if !slices.ContainsFunc(work.Functions(), func(name string) bool { return !controlsJobs(name) }) {
		return nil // calls that find or kill a job are never delayed
	}
	if err := h.config.checkExecutors(chain, float64(window)); err != nil || !slices.Contains(chain, "splay") {
		return err
	}
	digest := sha256.Sum256([]byte(h.id))
	share := float64(binary.BigEndian.Uint32(digest[:])) / math.MaxUint32
	return delay.Sleep(ctx, time.Duration(share*float64(window.Duration())))
}

func controlsJobs(function string) bool {
	name, found := strings.CutPrefix(function, "saltutil.")
	return found && (strings.HasSuffix(name, "_job") || strings.HasSuffix(name, "running"))
}

// asSudoUser gives a call that names no user the agent's sudo_user.
func (h *Host) asSudoUser(call *wire.Call) *wire.Call {
	if h.config.SudoUser == "" || call.Become != nil || hasUse(call.Function, module.AboutAgent) {
		return call
	}
	changed := *call
	changed.Become = &wire.Become{Method: "sudo", User: h.config.SudoUser, Timeout: becomeTimeout}
	return &changed
}

// hasUse reports whether a function is built in, and has one of the flags for those that are about the agent.
func hasUse(function string, use module.AgentUse) bool {
	m := builtin.Shared().Find(function)
	return m != nil && m.Agent&use != 0
}
