package main

import (
	"io"
	"slices"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/apk" // each registers its format
	_ "github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
	_ "github.com/goreleaser/nfpm/v2/rpm"

	"example.com/drover/internal/cli/enroll"
)

const (
	share = "/usr/share"
	// programsDir keeps the helpers off PATH. drover follows its link to find them.
	programsDir = "/usr/libexec/drover"
	maintainer  = "The Drover authors"
)

func (r *release) packages(p platform, format string) (artifacts []artifact, err error) {
	packager, err := nfpm.Get(format)
	if err != nil {
		return nil, err
	}
	for _, info := range []*nfpm.Info{r.droverPackage(p, format), r.agentPackage(p, format)} {
		artifacts = append(artifacts, artifact{packager.ConventionalFileName(info), func(w io.Writer) error { return packager.Package(info, w) }})
	}
	return artifacts, nil
}

func (r *release) droverPackage(p platform, format string) *nfpm.Info {
	const docs = share + "/doc/drover"
	hasGlibc := format != "apk"
	info := r.newPackage("drover", p, serverService, slices.Concat(
		r.programs(p, programsDir, hasGlibc), r.manuals(share, "1"), r.completions(share, format),
		pages(docs),
		[]entry{
			{path: "/usr/bin/drover", link: "../libexec/drover/drover", mode: executable},
			{path: "/usr/lib/systemd/system/drover-server.service", source: "files/drover-server.service", mode: readable},
		},
	))
	describe(info, format, "Run commands, modules and playbooks on a fleet of hosts",
		"Drover reaches hosts over SSH, or through agents that stay connected to its\n"+
			"server. This has the command, the server, and a helper for each platform.")
	info.Contents = append(info.Contents, r.folder(programsDir), r.folder("/etc/drover"), &files.Content{
		Source: "files/server.yml", Destination: "/etc/drover/server.yml", Type: files.TypeConfigNoReplace,
		FileInfo: &files.ContentFileInfo{Group: "drover", Mode: 0o640, MTime: r.time}, // it may come to hold passwords
	})
	for _, chapter := range chapters() {
		info.Contents = append(info.Contents, r.folder(docs+"/"+chapter))
	}
	info.Scripts.PreInstall = r.staged("add-user")
	switch format {
	case "deb":
		info.Deb.Predepends = []string{"passwd"}
	case "rpm":
		info.Depends = []string{"/usr/sbin/useradd"}
	}
	return info
}

func (r *release) agentPackage(p platform, format string) *nfpm.Info {
	info := r.newPackage("drover-agent", p, agentService, append(r.manuals(share, "8"),
		entry{path: enroll.PackagedBinary, source: r.program(p, "drover-agent"), mode: executable},
		entry{path: enroll.PackagedUnit, source: r.staged(agentService + ".service"), mode: readable},
	))
	describe(info, format, "Agent for a host that Drover manages", "It stays connected to a Drover server, and runs the jobs that it is sent.")
	return info
}

func describe(info *nfpm.Info, format, summary, more string) {
	info.Description = summary
	if format != "apk" { // which takes one line
		info.Description += "\n" + more
	}
}

func (r *release) newPackage(name string, p platform, service string, entries []entry) *nfpm.Info {
	info := &nfpm.Info{
		Name: name, Arch: p.packageArch, Version: r.version, Release: "1", MTime: r.time, DisableGlobbing: true,
		Section: "admin", Priority: "optional", License: "Apache-2.0", Maintainer: maintainer,
	}
	info.Scripts = r.serviceScripts(service)
	info.APK.Scripts.PostUpgrade = info.Scripts.PostInstall
	info.Deb.Compression = r.debCompression
	info.RPM.BuildHost = "localhost" // or it would be this machine's name
	docs := share + "/doc/" + name
	info.Contents = files.Contents{r.folder(docs)}
	for _, e := range append(entries, r.licences(docs)...) {
		content := &files.Content{Source: e.source, Destination: e.path, FileInfo: &files.ContentFileInfo{Mode: e.mode, MTime: r.time}}
		if e.link != "" {
			content.Source, content.Type = e.link, files.TypeSymlink
		}
		info.Contents = append(info.Contents, content)
	}
	return nfpm.WithDefaults(info)
}

// folder is for those that rpm should remove with the package.
func (r *release) folder(path string) *files.Content {
	return &files.Content{Destination: path, Type: files.TypeDir, FileInfo: &files.ContentFileInfo{Mode: executable, MTime: r.time}}
}
