// Package proxy runs agents for devices that can run none: one process for many,
// each with its own id, key, folder and grains.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/conf"
)

// DefaultDir is where a proxy keeps its configuration, and a folder for each device.
const DefaultDir = "/var/lib/drover/proxy"

// maxOpening bounds the devices that are asked for their grains at once.
const maxOpening = 32

// Config is a proxy's configuration file: `devices`, and an agent's settings that all of them share.
type Config struct {
	dir, from       string
	shared, devices *value.Dict
	log             *slog.Logger
}

// Load reads file, or else config.yml in dir.
func Load(dir, file string, log *slog.Logger) (*Config, error) {
	raw, from, err := conf.Read(file, dir)
	if err != nil {
		return nil, err
	}
	return New(dir, raw, from, log)
}

// New takes settings that stand for the file from.
func New(dir string, raw *value.Dict, from string, log *slog.Logger) (*Config, error) {
	c := &Config{dir: dir, from: from, shared: raw.Clone(), devices: raw.Dict("devices"), log: log}
	c.shared.Delete("devices")
	if c.devices.Len() == 0 {
		return nil, fmt.Errorf("%s names no device: list them under `devices`, as docs/salt/returners-engines-proxies.md shows", from)
	}
	return c, nil
}

// LogLevel is the shared log_level.
func (c *Config) LogLevel() slog.Level { return conf.Level(c.shared.Text("log_level")) }

// Agent returns the configuration of one device's agent, and connects to nothing.
func (c *Config) Agent(id string) (*agent.Config, error) {
	if !c.devices.Has(id) {
		return nil, fmt.Errorf("%s has no device %q", c.from, id)
	}
	config, err := c.agent(id)
	if err != nil {
		return nil, c.devices.PositionOf(id).Errorf("the device %s: %w", id, err)
	}
	return config, nil
}

func (c *Config) agent(id string) (*agent.Config, error) {
	if err := link.CheckID(id); err != nil { // and so one that cannot name a folder
		return nil, err
	}
	settings := c.shared.Clone()
	for key, v := range c.devices.Dict(id).Fields() {
		if own, isDict := v.(*value.Dict); isDict {
			merged := settings.Dict(key).Clone()
			merged.Update(own)
			v = merged
		}
		settings.SetAt(key, v, c.devices.Dict(id).PositionOf(key))
	}
	for _, key := range []string{"id", "beacons", "engines", "sudo_user"} {
		if value.Truthy(settings.Get(key)) {
			return nil, fmt.Errorf("%s is not a setting of a device", key)
		}
	}
	log := c.log.With("device", id)
	options := settings.Dict("proxy").Clone()
	settings.Delete("proxy") // config.get must not show its password
	config, err := agent.NewConfig(filepath.Join(c.dir, "devices", id), settings, c.from, log)
	if err != nil {
		return nil, err
	}
	config.ID = id
	switch options.Text("proxytype") {
	case "ssh":
		config.Device, err = newShell(id, options, c.from, log)
	case "driver":
		config.Device, err = newDriver(id, options, c.from, log)
	default:
		err = errors.New("it needs `proxy`, with a proxytype of ssh or driver: Salt's Python proxy modules are not supported")
	}
	return config, err
}

// Run stands for every device until ctx ends. One that has not joined yet does so with the token join.
func (c *Config) Run(ctx context.Context, join string) error {
	var configs []*agent.Config
	for id := range c.devices.Fields() {
		config, err := c.Agent(id)
		if err != nil {
			return err
		}
		config.Join = join
		configs = append(configs, config)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var running sync.WaitGroup
	defer running.Wait()
	var opening errgroup.Group
	opening.SetLimit(maxOpening)
	for _, config := range configs {
		opening.Go(func() error {
			opened, err := agent.Open(ctx, config)
			if err != nil {
				stop()
				return errors.Join(fmt.Errorf("the device %s: %w", config.ID, err), config.Device.Close())
			}
			running.Go(func() { opened.Run(ctx) })
			return nil
		})
	}
	return opening.Wait()
}
