package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

type platform struct {
	// name is for people, os and arch are Go's, and packageArch is nfpm's.
	name, os, arch, packageArch string
}

var allPlatforms = []platform{
	{"linux-amd64", "linux", "amd64", "amd64"},
	{"linux-arm64", "linux", "arm64", "arm64"},
	{"linux-armv7", "linux", "arm", "arm7"},
	{"darwin-amd64", "darwin", "amd64", ""},
	{"darwin-arm64", "darwin", "arm64", ""},
	{"freebsd-amd64", "freebsd", "amd64", ""},
}

func platformNames() (names []string) {
	for _, p := range allPlatforms {
		names = append(names, p.name)
	}
	return names
}

func parsePlatforms(list string) ([]platform, error) {
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.Contains(platformNames(), name) {
			return nil, fmt.Errorf("there is no platform %q; there are %s", name, strings.Join(platformNames(), ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(allPlatforms), func(p platform) bool { return !slices.Contains(names, p.name) }), nil
}

// helperName is the name under which drover looks for this platform's drover-agent or drover-helper.
func (p platform) helperName(program string) string { return program + "-" + p.os + "-" + p.arch }

// goTool runs go in Drover's own module. It leaves the compiler's flags to
// GOFLAGS, so that a test can use the build cache of the other tests.
func (p platform) goTool(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = repository, os.Stderr
	cmd.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch, "GOAMD64=v1", "GOARM64=v8.0", "GOARM=7")
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s for %s: %w", args[0], p.name, err)
	}
	return string(output), nil
}
