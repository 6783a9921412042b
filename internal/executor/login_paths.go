package executor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/sys/smallfile"
	"golang.org/x/sys/unix"
)

// loginSources are the files that affect a login, sudo or su: its variables, umask and limits, and
// whether it is allowed.
var loginSources = strings.Fields(`/etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/login.conf
	/etc/security/limits.conf /etc/security/limits.d /etc/security/pam_env.conf /etc/pam.d
	/etc/sudoers /etc/sudoers.d /etc/sudo.conf /etc/doas.conf /usr/local/etc/sudoers /usr/local/etc/sudoers.d /usr/local/etc/doas.conf
	/etc/profile /etc/profile.d /etc/bashrc /etc/bash.bashrc /etc/zshenv /etc/zsh/zshenv /etc/csh.cshrc /etc/fish/config.fish /etc/fish/conf.d
	~/.bashrc ~/.bashrc.d ~/.bash_profile ~/.bash_login ~/.profile ~/.zshenv ~/.zprofile ~/.cshrc ~/.tcshrc ~/.kshrc
	~/.config/fish/config.fish ~/.config/fish/conf.d ~/.pam_environment ~/.ssh/environment ~/.ssh/rc`)

// These limit how many included files are followed, and how large they may be.
const (
	maxLoginPaths = 1000
	maxLoginFile  = 32 << 10
)

// loginFile is the state of a file or folder at one time. For anything else, such as a sourced
// /dev/stdin, only the path is set.
type loginFile struct {
	path          string
	inode         uint64
	size, changed int64
	isFolder      bool
}

func statLoginFile(path string) loginFile {
	var status unix.Stat_t
	err := unix.Stat(path, &status)
	kind := status.Mode & unix.S_IFMT
	if err != nil || kind != unix.S_IFREG && kind != unix.S_IFDIR {
		return loginFile{path: path}
	}
	return loginFile{path: path, inode: status.Ino, size: status.Size, changed: status.Ctim.Nano(), isFolder: kind == unix.S_IFDIR}
}

// loginFiles returns loginSources, the entries of its folders, and the files that those include. The
// list is built only once, since any change to it also changes a file or folder on it.
func loginFiles(home string) []loginFile {
	files := make([]loginFile, 0, 2*len(loginSources))
	add := func(path string) {
		for _, prefix := range []string{"~", "$HOME", "${HOME}"} {
			path = strings.ReplaceAll(path, prefix, home)
		}
		isListed := slices.ContainsFunc(files, func(file loginFile) bool { return file.path == path })
		if filepath.IsAbs(path) && !strings.Contains(path, "$") && len(files) < maxLoginPaths && !isListed {
			files = append(files, statLoginFile(path))
		}
	}
	for _, path := range loginSources {
		add(path)
	}
	for i := 0; i < len(files); i++ { // the list grows meanwhile
		for _, path := range files[i].named() {
			add(path)
		}
	}
	return files
}

// named returns the entries of a folder, or the paths that a file includes. It returns none if f cannot be read.
func (f loginFile) named() (named []string) {
	switch {
	case f.isFolder:
		entries, _ := os.ReadDir(f.path)
		for _, entry := range entries {
			named = append(named, filepath.Join(f.path, entry.Name()))
		}
	case f.size > 0 && f.size <= maxLoginFile:
		content, _ := smallfile.Read(f.path, maxLoginFile)
		dir := filepath.Dir(f.path)
		for line := range strings.Lines(content) {
			named = append(named, includedBy(line, dir)...)
		}
	}
	return named
}

// includedBy returns the paths that a line of sudoers, of PAM's settings or of a shell script reads.
func includedBy(line, dir string) (named []string) {
	if strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "#include") {
		return nil
	}
	previous := ""
	for word := range strings.FieldsFuncSeq(line, separatesWords) {
		switch previous {
		case "@include", "@includedir", "#include", "#includedir":
			if filepath.IsAbs(word) {
				named = append(named, word)
			} else {
				named = append(named, filepath.Join(dir, word))
			}
		case ".", `\.`, "source", "env_file", "restricted_env_file", "envfile", "conffile", "conf":
			named = append(named, word)
		}
		previous = word
	}
	return named
}

func separatesWords(r rune) bool {
	return r <= ' ' || r == '=' || r == ',' || r == ';' || r == '"' || r == '\''
}
