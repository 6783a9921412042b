// Package enroll installs the agent on a host as a systemd service, joins it to
// a server, and upgrades it later. It does so with the built-in modules.
package enroll

import (
	"context"
	_ "embed" // for the unit
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/link"
)

const (
	service    = "drover-agent"
	binaryPath = "/usr/local/bin/" + service
	callPath   = "/usr/local/bin/salt-call"
	unitPath   = "/etc/systemd/system/" + service + ".service"
	configPath = agent.DefaultDir + "/config.yml"
	tokenPath  = agent.DefaultDir + "/" + agent.TokenFile
)

// Where the package drover-agent has its files.
const (
	PackagedBinary = "/usr/bin/" + service
	PackagedUnit   = "/usr/lib/systemd/system/" + service + ".service"
)

//go:embed drover-agent.service
var unit string

// Unit returns the agent's systemd unit, for the program at a path.
func Unit(binary string) string { return strings.Replace(unit, binaryPath, binary, 1) }

// Enroller is safe for concurrent use.
type Enroller struct {
	Runner  *taskexec.Runner
	Client  *api.Client
	Helpers *locate.Helpers
	// Servers, if set, are where agents connect, in place of the addresses that the server advertises.
	Servers []string
	// ConnectTimeout is how long an agent has to connect.
	ConnectTimeout time.Duration
}

// Enroll leaves a host with a current agent that is connected. Its result says what that took.
func (e *Enroller) Enroll(ctx context.Context, host *inventory.Host) *event.Result {
	began, h := time.Now(), &hostWork{Enroller: e, host: host}
	result := h.result(h.enroll(ctx))
	result.Duration = time.Since(began)
	return result
}

func (h *hostWork) enroll(ctx context.Context) error {
	if err := h.identify(ctx); err != nil {
		return err
	}
	if err := link.CheckID(h.id); err != nil {
		return fmt.Errorf("%w; set ansible_drover_id to the id that it should have", err)
	}
	found, err := h.survey(ctx)
	switch {
	case err != nil:
		return err
	case !found.systemd:
		return errors.New("systemd does not run this host: install drover-agent by hand, and have its init system run `drover-agent --join @FILE`")
	case !found.root:
		return errors.New("installing the agent takes root: add --become")
	}
	var binary string
	if !found.packaged {
		if binary, err = h.binaryFor(found.uname); err != nil {
			return err
		}
	}
	isConnected, err := h.isConnected(ctx, found.pid)
	if err != nil {
		return err
	}
	mustRestart, err := h.install(ctx, binary, found)
	if err != nil {
		return err
	}
	if err := h.linkSaltCall(ctx, found); err != nil {
		return err
	}
	if isConnected && !mustRestart && !found.stale {
		return h.change(ctx, "enable the service", "systemd_service", "name", service, "enabled", true)
	}
	return h.start(ctx, found, !isConnected)
}

func (h *hostWork) binaryFor(uname string) (string, error) {
	binary, err := h.Helpers.Full(helper.PlatformOf(uname))
	if err != nil {
		return "", err
	}
	self, _ := os.Executable() // if it cannot be known, it was not chosen either
	if own, err := os.Stat(self); err == nil {
		if chosen, err := os.Stat(binary.Path); err == nil && os.SameFile(own, chosen) {
			const hint = "there is no drover-agent beside drover: take it from a release, or build it with `CGO_ENABLED=0 go build ./cmd/drover-agent`"
			return "", errors.New(hint)
		}
	}
	return binary.Path, nil
}

// install puts the files in place, and reports whether the agent reads any that changed.
func (h *hostWork) install(ctx context.Context, binary string, found *survey) (changed bool, err error) {
	config, err := configured(found.config, h.id, h.Servers)
	if err != nil {
		return false, err
	}
	if !found.folder { // apart, so that they do not get the agent's mode
		for _, dir := range []string{path.Dir(binaryPath), path.Dir(agent.DefaultDir)} {
			if _, err := h.run(ctx, "file", "path", dir, "state", "directory"); err != nil {
				return false, err
			}
		}
	}
	err = h.change(ctx, "set up the agent's folder", "file", "path", agent.DefaultDir, "state", "directory", "owner", "root", "mode", "0700")
	if err != nil {
		return false, err
	}
	before := len(h.changes)
	if !found.packaged {
		if err := h.change(ctx, "install "+binaryPath, "copy", "src", binary, "dest", binaryPath, "owner", "root", "mode", "0755"); err != nil {
			return false, err
		}
		if err := h.change(ctx, "write "+unitPath, "copy", "content", unit, "dest", unitPath, "owner", "root", "mode", "0644"); err != nil {
			return false, err
		}
	}
	if config != found.config {
		err = h.change(ctx, "write "+configPath, "copy", "content", config, "dest", configPath, "owner", "root", "mode", "0600")
	}
	return len(h.changes) > before, err
}

// linkSaltCall leaves Salt's own salt-call in charge for as long as it is installed, since its minion may still be in use.
func (h *hostWork) linkSaltCall(ctx context.Context, found *survey) error {
	if found.saltCall {
		return nil
	}
	program := binaryPath
	if found.packaged {
		program = PackagedBinary
	}
	return h.change(ctx, "link "+callPath, "file", "path", callPath, "src", program, "state", "link", "force", true, "follow", false)
}

// survey is how a host stands.
type survey struct {
	uname, config         string
	root, systemd, folder bool
	// packaged is set if the program and the unit are the package manager's to look after.
	// An agent that was enrolled before the package came stays ours, since our unit hides the package's.
	packaged bool
	// saltCall is set if the host has a program of that name.
	saltCall bool
	// pid is the service's, or 0. stale is set if that is not what the files now say, as after an interrupted upgrade.
	pid   int
	stale bool
}

// The directory is how sd_booted(3) tells that systemd is the init system.
const (
	readPID      = `pid=$(systemctl show -p MainPID ` + service + ` 2>/dev/null | cut -d= -f2); echo "pid=$pid"`
	surveyScript = `echo "uname=$(uname -sm)"; echo "uid=$(id -u)"
[ -d /run/systemd/system ] && echo systemd=yes
[ -d ` + agent.DefaultDir + ` ] && echo folder=yes
[ -e ` + configPath + ` ] && echo config=yes
(PATH=$PATH:/usr/local/bin; command -v salt-call >/dev/null) && echo salt_call=yes
program=` + binaryPath + `
[ -e ` + PackagedUnit + ` ] && ! grep -qsF "$program" ` + unitPath + ` && program=` + PackagedBinary + ` && echo packaged=yes
` + readPID + `
[ "/proc/$pid/exe" -ef "$program" ] && echo current=yes
systemctl show -p NeedDaemonReload ` + service + ` 2>/dev/null
exit 0`
)

func (h *hostWork) survey(ctx context.Context) (*survey, error) {
	output, err := h.shell(ctx, surveyScript)
	if err != nil {
		return nil, err
	}
	said := map[string]string{}
	for line := range strings.Lines(output) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), "=")
		said[name] = text
	}
	found := &survey{
		uname: said["uname"], root: said["uid"] == "0", systemd: said["systemd"] != "", folder: said["folder"] != "",
		saltCall: said["salt_call"] != "",
		packaged: said["packaged"] != "", pid: parsePID(said["pid"]), stale: said["current"] == "" || said["NeedDaemonReload"] == "yes",
	}
	if found.root && said["config"] != "" {
		found.config, err = h.read(ctx, configPath)
	}
	return found, err
}
