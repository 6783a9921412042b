package agent

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/sys/passwd"
)

// SaltDir is where Salt keeps a minion's configuration.
const SaltDir = "/etc/salt"

// Place says where to find the agent's folder and settings. It is for programs, such as salt-call,
// that act as the agent without being its daemon.
type Place struct {
	// Dir is the agent's folder, which need not exist.
	Dir string
	// SaltDir, if set, has the settings instead, laid out as /etc/salt is.
	SaltDir string
}

// FindPlace returns the default place. On a host that has no agent, the settings are read from /etc/salt.
func FindPlace() Place {
	if dir := os.Getenv("DROVER_AGENT_DIR"); dir != "" {
		return Place{Dir: dir}
	}
	place := Place{Dir: DefaultDir}
	if _, err := os.ReadDir(place.Dir); err != nil && os.Geteuid() != 0 { // the agent is root's, and much works without it
		place.Dir = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), passwd.ExpandHome("~/.local/state")), "drover", "agent")
	}
	if !HasAgent(place.Dir) {
		place.SaltDir = SaltDir
	}
	return place
}

// HasAgent reports whether a folder has an agent's settings or its key.
func HasAgent(dir string) bool {
	for _, name := range []string{"config.yml", "membership.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); !errors.Is(err, os.ErrNotExist) {
			return true
		}
	}
	return false
}

// Read returns the settings: those of file, if it is given.
func (p Place) Read(file string) (settings *value.Dict, from string, err error) {
	if p.SaltDir != "" && file == "" {
		return conf.ReadMinion(p.SaltDir)
	}
	return conf.Read(file, p.Dir)
}

// Load returns the configuration. file may be empty.
func (p Place) Load(file string, log *slog.Logger) (*Config, error) {
	raw, from, err := p.Read(file)
	if err != nil {
		return nil, err
	}
	config, err := NewConfig(p.Dir, raw, from, log)
	if err != nil {
		return nil, err
	}
	config.SaltLayout = p.SaltDir != ""
	return config, nil
}
