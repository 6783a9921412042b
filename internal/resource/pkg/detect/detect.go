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

// Family is a kind of package manager.
type Family string

// The families, by the suffix of their packages' files.
const (
	Deb Family = "deb"
	RPM Family = "rpm"
	APK Family = "apk"
)

// HostFamily returns the kind of the host's own package manager.
func HostFamily(h resource.Host) (Family, error) {
	switch name := facts.PackageManager(h.Root, h.Env); name {
	case "apt":
		return Deb, nil
	case "dnf", "dnf5", "yum":
		return RPM, nil
	case "apk":
		return APK, nil
	default:
		return "", fmt.Errorf("Drover supports apt, dnf, yum and apk, and this host's package manager is %s", name)
	}
}

// Manager returns the host's own package manager, with defaults for all that options do not cover.
func Manager(h resource.Host, options pkg.Options) (pkg.Manager, error) {
	switch family, err := HostFamily(h); family {
	case Deb:
		return apt.New(h, apt.Defaults(options)), nil
	case RPM:
		return rpm.New(h, rpm.Defaults(options)), nil
	case APK:
		return apk.New(h, apk.Defaults(options)), nil
	default:
		return nil, err
	}
}
