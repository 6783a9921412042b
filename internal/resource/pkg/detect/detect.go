// Package detect finds a host's package manager.
package detect

import (
	"fmt"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/facts"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apk"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/rpm"
)

// Manager returns the host's own package manager, with defaults for all that options do not cover.
func Manager(h resource.Host, options pkg.Options) (pkg.Manager, error) {
	switch name := facts.PackageManager(h.Root, h.Env); name {
	case "apt":
		return apt.New(h, apt.Defaults(options)), nil
	case "dnf", "dnf5", "yum":
		return rpm.New(h, rpm.Defaults(options)), nil
	case "apk":
		return apk.New(h, apk.Defaults(options)), nil
	default:
		return nil, fmt.Errorf("Drover supports apt, dnf, yum and apk, and this host's package manager is %s", name)
	}
}
