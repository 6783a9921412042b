package rpm

import (
	"path/filepath"

	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
)

// options govern how packages are chosen and fetched.
type options struct {
	UpdateOnly bool `arg:"update_only" doc:"Upgrade the packages that are installed, and pass over the others."`
	Security   bool `arg:"security" doc:"With latest, take only security updates."`
	Bugfix     bool `arg:"bugfix" doc:"With latest, take only bug fixes."`

	AllowDowngrade  bool   `arg:"allow_downgrade" doc:"Let an older version replace a newer."`
	AllowErasing    bool   `arg:"allowerasing" doc:"Remove packages that are in the way."`
	SkipBroken      bool   `arg:"skip_broken" doc:"Pass over packages that cannot be installed."`
	Best            *bool  `arg:"best" doc:"Fail unless the newest version can be installed."`
	NoBest          *bool  `arg:"nobest" doc:"The opposite of best."`
	InstallWeakDeps bool   `arg:"install_weak_deps" default:"true" doc:"Install recommended packages too."`
	DownloadOnly    bool   `arg:"download_only" doc:"Download the packages, and install none."`
	DownloadDir     string `arg:"download_dir" doc:"Where download_only puts them."`

	EnableRepo      []string `arg:"enablerepo" doc:"Repositories to enable for this task."`
	DisableRepo     []string `arg:"disablerepo" doc:"Repositories to disable for this task."`
	EnablePlugin    []string `arg:"enable_plugin" doc:"Plugins to enable for this task."`
	DisablePlugin   []string `arg:"disable_plugin" doc:"Plugins to disable for this task."`
	Exclude         []string `arg:"exclude" doc:"Packages to leave alone."`
	DisableExcludes string   `arg:"disable_excludes" doc:"Lift the configured excludes: all, main, or a repository's."`
	DisableGPGCheck bool     `arg:"disable_gpg_check" doc:"Do not check signatures."`
	SSLVerify       bool     `arg:"sslverify" default:"true" doc:"Check the repositories' certificates."`
	ValidateCerts   bool     `arg:"validate_certs" default:"true" doc:"Check the certificate of a URL in name."`
	CacheOnly       bool     `arg:"cacheonly" doc:"Use only the metadata that is cached."`
	ConfFile        string   `arg:"conf_file" doc:"The configuration file to use."`
	InstallRoot     string   `arg:"installroot" default:"/" doc:"The root of the system to change."`
	ReleaseVer      string   `arg:"releasever" doc:"The release to install from."`
	Backend         string   `arg:"use_backend" choices:"auto,dnf,dnf4,dnf5,yum,yum4" default:"auto" doc:"The program to run."`
	LockTimeout     int      `arg:"lock_timeout" default:"30" doc:"How many seconds to wait for rpm's lock. dnf 4 and yum wait for their own, up to the task's timeout."`
}

// The programs, whose command lines differ in places.
const (
	yum3 = "yum"
	dnf4 = "dnf"
	dnf5 = "dnf5"
)

func program(h tool.Host, backend string) string {
	path, err := h.FindTool("dnf")
	hasDnf := err == nil
	target, _ := filepath.EvalSymlinks(path) // since Fedora 41, dnf is a link to dnf5
	switch {
	case backend == dnf5, filepath.Base(target) == dnf5, !hasDnf && h.Has(dnf5):
		return dnf5
	case !hasDnf && h.Has(yum3):
		return yum3
	}
	return dnf4
}

// commonOptions are those that every command takes.
func (m *manager) commonOptions() (argv resource.Argv) {
	argv.Option("--config=", m.ConfFile)
	argv.Flag(m.InstallRoot != "/", "--installroot="+m.InstallRoot)
	argv.Option("--releasever=", m.ReleaseVer)
	argv.Option("--disablerepo=", m.DisableRepo...)
	argv.Option("--enablerepo=", m.EnableRepo...)
	argv.Option("--disableplugin=", tool.SplitNames(m.DisablePlugin...)...)
	argv.Option("--enableplugin=", tool.SplitNames(m.EnablePlugin...)...)
	argv.Option("--exclude=", tool.SplitNames(m.Exclude...)...)
	if m.program == dnf5 {
		argv.Option("--setopt=disable_excludes=", m.DisableExcludes)
	} else {
		argv.Option("--disableexcludes=", m.DisableExcludes)
	}
	argv.Flag(m.DisableGPGCheck, "--nogpgcheck")
	argv.Flag(!m.SSLVerify, "--setopt=sslverify=0")
	argv.Flag(m.CacheOnly, "--cacheonly")
	return argv
}

// fetching returns a command with the options that govern new packages.
func (m *manager) fetching(command ...string) resource.Argv {
	argv := resource.Argv(command)
	argv.Flag(!m.DisableGPGCheck, "--setopt=localpkg_gpgcheck=1") // dnf's default trusts any file
	argv.Flag(m.DownloadOnly, "--downloadonly")
	if m.program == yum3 {
		argv.Flag(m.SkipBroken, "--skip-broken")
		// Or it installs the rest of a list that has an unknown name, and exits with 0.
		argv.Flag(!m.SkipBroken, "--setopt=skip_missing_names_on_install=0")
		argv.Flag(m.DownloadOnly && m.DownloadDir != "", "--downloaddir="+m.DownloadDir)
		return argv
	}
	argv.Flag(m.DownloadOnly && m.DownloadDir != "", "--setopt=destdir="+m.DownloadDir)
	argv.Flag(!m.InstallWeakDeps, "--setopt=install_weak_deps=0")
	argv.Flag(m.Best != nil && *m.Best || m.NoBest != nil && !*m.NoBest, "--setopt=best=1")
	argv.Flag(m.Best != nil && !*m.Best || m.NoBest != nil && *m.NoBest, "--setopt=best=0")
	argv.Flag(m.AllowErasing, "--allowerasing")
	argv.Flag(m.SkipBroken, "--setopt=strict=0", "--setopt=skip_broken=1")
	return argv
}

// upgrading returns the command that upgrades what is installed.
func (m *manager) upgrading() resource.Argv {
	byAdvisory := m.Security || m.Bugfix
	verb := "upgrade"
	if byAdvisory && m.program == dnf4 { // Ansible goes no further than the version that an advisory names
		verb = "upgrade-minimal"
	}
	argv := m.fetching(verb)
	argv.Flag(m.Security, "--security")
	argv.Flag(m.Bugfix, "--bugfix")
	// Or dnf5 fails on a package that has no advisory, and on a group that a dry run has not installed.
	argv.Flag(m.program == dnf5, "--setopt=skip_unavailable=1")
	return argv
}
