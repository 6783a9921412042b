package server

import (
	"path/filepath"
	"slices"

	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/salt/supply"
)

// newSupply serves file_roots. Whoever writes those can add a link, which must not give hosts the keys or each other's pillar.
func (c *Config) newSupply() *supply.Files {
	barred := slices.Concat([]string{filepath.Join(c.Dir, "private"), "/proc"}, c.secretFiles(), c.Roots.Folders())
	return supply.New(roots.Served{Roots: c.Files, Barred: barred}, conf.ForAgents(c.raw))
}
