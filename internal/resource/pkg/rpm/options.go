package rpm

import (
	"path/filepath"
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// Options govern how packages are chosen and fetched. Start from Defaults.
type Options struct {
	pkg.Options
	// Security and Bugfix limit upgrades to those with such an advisory.
	Security, Bugfix bool
	// AllowErasing removes packages that are in the way.
	AllowErasing bool
	// SkipBroken skips packages that cannot be installed.
	SkipBroken bool
	// HostTrust leaves it to the host's settings whether a file needs a signature. By default it needs none.
	HostTrust bool
	// HostCleanup leaves it to the host's settings whether a package's unneeded dependencies are removed with it.
	HostCleanup bool
	// Settings override the host's, each as NAME=VALUE.
	Settings []string
	// Best says whether to fail unless the newest version can be installed. If nil, the host's settings decide.
	Best *bool
	// DownloadOnly installs nothing, and puts the packages into DownloadDir or the cache.
	DownloadOnly bool
	DownloadDir  string

	EnableRepos, DisableRepos     []string
	EnablePlugins, DisablePlugins []string
	// Exclude names packages to leave alone. DisableExcludes lifts the host's own: all, main, or a repository's.
	Exclude         []string
	DisableExcludes string
	// InsecureRepos and InsecureURLs skip the check of certificates: those of repositories, and those of URLs in specs.
	InsecureRepos, InsecureURLs bool
	// CacheOnly uses only the metadata that is cached.
	CacheOnly bool

	ConfFile, InstallRoot, Release string
	// Dnf5 runs dnf5 even where dnf is another program.
	Dnf5 bool
	// LockTimeout is how long to wait for rpm's lock. dnf 4 and yum wait for their own without limit.
	LockTimeout time.Duration
}

// Defaults returns the options for the running system.
func Defaults(shared pkg.Options) Options {
	return Options{Options: shared, InstallRoot: "/", LockTimeout: 30 * time.Second}
}

// The programs, whose command lines differ in places.
const (
	yum3 = "yum"
	dnf4 = "dnf"
	dnf5 = "dnf5"
)

func program(h resource.Host, wantsDnf5 bool) string {
	path, err := h.FindTool("dnf")
	hasDnf := err == nil
	target, _ := filepath.EvalSymlinks(path) // since Fedora 41, dnf is a link to dnf5
	switch {
	case wantsDnf5, filepath.Base(target) == dnf5, !hasDnf && h.Has(dnf5):
		return dnf5
	case !hasDnf && h.Has(yum3):
		return yum3
	}
	return dnf4
}

// commonOptions are those that every command takes.
func (m *Manager) commonOptions() (argv resource.Argv) {
	argv.Option("--config=", m.options.ConfFile)
	argv.Flag(m.options.InstallRoot != "/", "--installroot="+m.options.InstallRoot)
	argv.Option("--releasever=", m.options.Release)
	argv.Option("--disablerepo=", m.options.DisableRepos...)
	argv.Option("--enablerepo=", m.options.EnableRepos...)
	argv.Option("--disableplugin=", m.options.DisablePlugins...)
	argv.Option("--enableplugin=", m.options.EnablePlugins...)
	argv.Option("--exclude=", m.options.Exclude...)
	if m.program == dnf5 {
		argv.Option("--setopt=disable_excludes=", m.options.DisableExcludes)
	} else {
		argv.Option("--disableexcludes=", m.options.DisableExcludes)
	}
	argv.Flag(m.options.SkipVerify, "--nogpgcheck")
	argv.Flag(m.options.InsecureRepos, "--setopt=sslverify=0")
	argv.Option("--setopt=", m.options.Settings...)
	argv.Flag(m.options.CacheOnly, "--cacheonly")
	return argv
}

// fetching returns a command with the options that govern new packages.
func (m *Manager) fetching(command ...string) resource.Argv {
	argv := resource.Argv(command)
	argv.Flag(!m.options.SkipVerify && !m.options.HostTrust, "--setopt=localpkg_gpgcheck=1") // dnf's default trusts any file
	argv.Flag(m.options.DownloadOnly, "--downloadonly")
	if m.program == yum3 {
		argv.Flag(m.options.SkipBroken, "--skip-broken")
		// Otherwise yum installs the rest of a list that has an unknown name, and exits with 0.
		argv.Flag(!m.options.SkipBroken, "--setopt=skip_missing_names_on_install=0")
		argv.Flag(m.options.DownloadOnly && m.options.DownloadDir != "", "--downloaddir="+m.options.DownloadDir)
		return argv
	}
	argv.Flag(m.options.DownloadOnly && m.options.DownloadDir != "", "--setopt=destdir="+m.options.DownloadDir)
	argv.Flag(m.options.Recommends != nil && !*m.options.Recommends, "--setopt=install_weak_deps=0")
	argv.Flag(m.options.Best != nil && *m.options.Best, "--setopt=best=1")
	argv.Flag(m.options.Best != nil && !*m.options.Best, "--setopt=best=0")
	argv.Flag(m.options.AllowErasing, "--allowerasing")
	argv.Flag(m.options.SkipBroken, "--setopt=strict=0", "--setopt=skip_broken=1")
	return argv
}

// upgrading returns the command that upgrades what is installed.
func (m *Manager) upgrading() resource.Argv {
	byAdvisory := m.options.Security || m.options.Bugfix
	verb := "upgrade"
	if byAdvisory && m.program == dnf4 { // Ansible goes no further than the version that an advisory names
		verb = "upgrade-minimal"
	}
	argv := m.fetching(verb)
	argv.Flag(m.options.Security, "--security")
	argv.Flag(m.options.Bugfix, "--bugfix")
	// Otherwise dnf5 fails on a package that has no advisory, and on a group that a dry run has not installed.
	argv.Flag(m.program == dnf5, "--setopt=skip_unavailable=1")
	return argv
}
