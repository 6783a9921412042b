// Package release says which release this is.
package release

import (
	"runtime/debug"
	"strings"
)

// name is set by the linker in a release's build.
var name string

// Version is "devel" for a build from a checkout.
func Version() string {
	if name != "" {
		return name
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
