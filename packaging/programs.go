package main

import (
	"fmt"
	"path/filepath"
)

func (r *release) compile() error {
	for _, p := range r.platforms {
		fmt.Println("compiling for", p.name)
		linkerFlags := "-ldflags=-s -w -X example.com/drover/internal/sys/release.name=v" + r.version
		if p.arch == "arm" { // drover-pam needs a loader, and Go would name that of soft-float systems
			linkerFlags += " -I /lib/ld-linux-armhf.so.3"
		}
		if _, err := p.goTool("build", "-buildvcs=false", linkerFlags, "-o", r.program(p, "")+"/", "./cmd/..."); err != nil {
			return err
		}
	}
	return nil
}

func (r *release) program(p platform, name string) string {
	return filepath.Join(r.scratch, p.name, name)
}

// programs returns drover with all that it looks for in its own folder.
func (r *release) programs(p platform, dir string, withPAM bool) []entry {
	entries := []entry{{path: dir + "/drover", source: r.program(p, "drover"), mode: executable}}
	for _, host := range r.platforms {
		for _, program := range []string{"drover-agent", "drover-helper"} {
			entries = append(entries, entry{path: dir + "/" + host.helperName(program), source: r.program(host, program), mode: executable})
		}
	}
	if withPAM {
		entries = append(entries, entry{path: dir + "/drover-pam", source: r.program(p, "drover-pam"), mode: executable})
	}
	return entries
}
