package agent

import (
	"cmp"
	"log/slog"
	"net"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/salt/engine"
	"example.com/drover/internal/salt/returner"
	"example.com/drover/internal/salt/roots"
)

// DefaultDir is where an agent keeps its key and its jobs.
const DefaultDir = "/var/lib/drover/agent"

// Settings are the keys of an agent's configuration file.
type Settings struct {
	ID          string      `arg:"id" doc:"The agent's name. The default is the host's, and is then kept."`
	Servers     []string    `arg:"master" doc:"Addresses of one server or cluster, or of several independent ones. A join token brings its own."`
	Port        int         `arg:"master_port" doc:"The port of an address that has none."`
	Pin         string      `arg:"master_finger" doc:"The server's pin, which drover keys pin shows there. A join token brings its own."`
	TrustFirst  bool        `arg:"trust_first_server" doc:"Without a pin or a token, pin whichever server answers first. Only for a network that you trust."`
	MasterType  string      `arg:"master_type" choices:"str,failover" default:"str" doc:"With several independent servers, obey all at once, or with failover, one at a time."`
	Shuffle     bool        `arg:"random_master" doc:"Try the addresses in random order."`
	Grains      *value.Dict `arg:"grains" doc:"Static grains, which win over collected ones."`
	Env         string      `arg:"saltenv" doc:"The environment of file_roots that files and modules come from."`
	PillarEnv   string      `arg:"pillarenv" doc:"The environment of pillar_roots to use. The default is all of them."`
	FileClient  string      `arg:"file_client" choices:"remote,local" default:"remote" doc:"With local, drover call uses the roots below and no server."`
	FileRoots   *value.Dict `arg:"file_roots" doc:"Folders by environment, for drover call --local."`
	PillarRoots *value.Dict `arg:"pillar_roots" doc:"Folders by environment, for drover call --local."`
	conf.States
	GPGKeyDir        string      `arg:"gpg_keydir" doc:"The home of gpg, for the renderer of that name. The default is gpgkeys beside this file."`
	ModulesMaxMemory int64       `arg:"modules_max_memory" doc:"Bytes of address space that each of your own modules may have."`
	Returners        *value.Dict `arg:"returners" doc:"Where jobs may send their results, by name: see docs/salt/returners-engines-proxies.md."`
	Engines          any         `arg:"engines" doc:"Programs to keep running, which read and send events: see docs/salt/returners-engines-proxies.md."`
	Executors        []string    `arg:"module_executors" doc:"How a job runs: splay, if wanted, and then direct_call or sudo."`
	SudoUser         string      `arg:"sudo_user" doc:"The user, reached through sudo, of the work that names none."`
	Splay            float64     `arg:"splaytime" default:"300" doc:"Seconds over which the executor splay spreads the hosts."`
	StartupStates    string      `arg:"startup_states" doc:"What to apply once the agent has started and connected: highstate, sls or top."`
	StartupSLS       []string    `arg:"sls_list" doc:"The sls names for startup_states: sls."`
	StartupTop       string      `arg:"top_file" doc:"The top file for startup_states: top."`
	StateQueue       bool        `arg:"state_queue" doc:"Have a run of states wait for one that is going on, unless it is given queue=False."`
	Schedule         any         `arg:"schedule" doc:"Functions to run at set times: see docs/salt/schedules-and-beacons.md."`
	Beacons          any         `arg:"beacons" doc:"What to watch, and raise events for: see docs/salt/schedules-and-beacons.md."`
	LogLevel         string      `arg:"log_level" default:"info" doc:"debug, info, warning or error."`
}

// Config is all that an agent is told.
type Config struct {
	Settings
	// Dir holds the agent's key, and all else that it stores.
	Dir string
	// Join is a join token.
	Join string
	// LocalFiles and LocalPillar are FileRoots and PillarRoots.
	LocalFiles, LocalPillar roots.Roots
	// Masterless says that those are in use, and SaltLayout that the settings are a minion's.
	Masterless, SaltLayout bool
	// Device, if set, gets the work in place of this machine. The host closes it.
	Device Device
	// Raw is the file as config.get sees it.
	Raw *value.Dict
	Log *slog.Logger
	// TemplateLog, if set, gets the messages of log.* in place of Log.
	TemplateLog *slog.Logger

	sinks   map[string]returner.Sink
	engines []engine.Engine
	traffic *link.Traffic
	from    string // the file
	family  *family
	// sharedDir, in a sibling, is the folder of the first agent.
	sharedDir string
	// isGuest is set if the host acts as an agent for one call of a controller.
	isGuest bool
}

var rules = conf.Rules{Open: true, Refused: map[string]string{
	"open_mode":         "set auto_accept on the server",
	"module_dirs":       "put executables in the folder _modules of the server's file_roots",
	"disable_modules":   "an agent has every function",
	"whitelist_modules": "an agent has every function",
	"include":           "put every setting in one file",
	"ext_job_cache":     "set it on the server, which has every result",
	"return":            "set ext_job_cache on the server, or give a job --return",
	"mine_functions":    "Drover has no mine",
}}

// LoadConfig reads file, or else config.yml in dir if there is one.
func LoadConfig(dir, file string, log *slog.Logger) (*Config, error) {
	raw, from, err := conf.Read(file, dir)
	if err != nil {
		return nil, err
	}
	return NewConfig(dir, raw, from, log)
}

// NewConfig takes settings that stand for the file from.
func NewConfig(dir string, raw *value.Dict, from string, log *slog.Logger) (*Config, error) {
	settings, err := conf.Decode[Settings](raw, rules, log)
	if err != nil {
		return nil, err
	}
	c := &Config{Settings: *settings, Dir: dir, Raw: raw, Log: log, from: from}
	c.family = newFamily(c)
	c.sinks, _, err = returner.Configure(raw, from, returner.Kinds())
	if err != nil {
		return nil, err
	}
	c.engines, err = engine.Configure(raw, from)
	if err != nil {
		return nil, err
	}
	if err := c.checkExecutors(c.Executors, c.Splay); err != nil {
		return nil, raw.PositionOf("module_executors").Errorf("%w", err)
	}
	if _, err := c.startupCall(); err != nil {
		return nil, raw.PositionOf("startup_states").Errorf("%w", err)
	}
	c.traffic = new(link.Traffic)
	c.LocalFiles, err = conf.Roots(raw, "file_roots", from)
	if err != nil {
		return nil, err
	}
	c.LocalPillar, err = conf.Roots(raw, "pillar_roots", from)
	return c, err
}

// withPort completes an address.
func (c *Config) withPort(address string) string {
	address = strings.TrimSpace(address)
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	var port string
	if c.Port != 0 {
		port = strconv.Itoa(c.Port)
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), cmp.Or(port, link.DefaultPort))
}
