package executor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// loginSources shape what a login, sudo or su hands down: variables, umask and limits, and whether it is let in at all.
var loginSources = strings.Fields(`/etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/login.conf
	/etc/security/limits.conf /etc/security/limits.d /etc/security/pam_env.conf /etc/pam.d
	/etc/sudoers /etc/sudoers.d /etc/sudo.conf /etc/doas.conf /usr/local/etc/sudoers /usr/local/etc/sudoers.d /usr/local/etc/doas.conf
	/etc/profile /etc/profile.d /etc/bashrc /etc/bash.bashrc /etc/zshenv /etc/zsh/zshenv /etc/csh.cshrc /etc/fish/config.fish /etc/fish/conf.d
	~/.bashrc ~/.bashrc.d ~/.bash_profile ~/.bash_login ~/.profile ~/.zshenv ~/.zprofile ~/.cshrc ~/.tcshrc ~/.kshrc
	~/.config/fish/config.fish ~/.config/fish/conf.d ~/.pam_environment ~/.ssh/environment ~/.ssh/rc`)

// These bound what is followed from there.
const (
	maxLoginPaths = 1000
	maxLoginFile  = 32 << 10
)

// loginPaths returns loginSources with the entries of its folders, and with what those files include.
// It is worked out once: whatever would change the list also changes a file or folder on it.
func loginPaths(home string) (paths []string) {
	withHome := strings.NewReplacer("~", home, "$HOME", home, "${HOME}", home)
	add := func(path string) {
		path = withHome.Replace(path)
		if filepath.IsAbs(path) && !strings.Contains(path, "$") && len(paths) < maxLoginPaths && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, path := range loginSources {
		add(path)
	}
	for i := 0; i < len(paths); i++ { // the list grows meanwhile
		for _, path := range namedBy(paths[i]) {
			add(path)
		}
	}
	return paths
}

// namedBy returns the entries of a folder, or the paths that a file includes. Of one that this user may not read, it returns none.
func namedBy(path string) (named []string) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			named = append(named, filepath.Join(path, entry.Name()))
		}
	case info.Mode().IsRegular() && info.Size() <= maxLoginFile:
		content, _ := os.ReadFile(path)
		for line := range strings.Lines(string(content)) {
			named = append(named, includedBy(line, filepath.Dir(path))...)
		}
	}
	return named
}

// includedBy returns the paths that a line of sudoers, of PAM's settings or of a shell script reads.
func includedBy(line, dir string) (named []string) {
	if strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "#include") {
		return nil
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=,;\"'", r) })
	for i := 1; i < len(words); i++ {
		switch path := words[i]; words[i-1] {
		case "@include", "@includedir", "#include", "#includedir":
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			named = append(named, path)
		case ".", `\.`, "source", "env_file", "restricted_env_file", "envfile", "conffile", "conf":
			named = append(named, path)
		}
	}
	return named
}
