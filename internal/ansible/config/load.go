package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/words"
)

const (
	fileName   = "ansible.cfg"
	systemFile = "/etc/ansible/ansible.cfg"

	maxFileSize = 1 << 20
)

type loader struct {
	getenv   func(string) string
	workDir  string
	file     *iniFile
	cfg      *Config
	warnings []string
}

func newLoader(getenv func(string) string, workDir string) *loader {
	return &loader{getenv: getenv, workDir: workDir, file: &iniFile{}, cfg: &Config{origins: map[string]string{}, others: map[string]any{}}}
}

// Defaults returns the settings that apply with no file and no variables.
func Defaults() *Config {
	l := newLoader(os.Getenv, "/")
	for _, s := range Settings() {
		if err := l.set(s, l.defaultOf(s)); err != nil {
			panic(err) // a mistake in Config's tags
		}
	}
	return l.cfg
}

// Load reads the first of $ANSIBLE_CONFIG, ansible.cfg in workDir,
// ~/.ansible.cfg and /etc/ansible/ansible.cfg, and then the environment.
func Load(getenv func(string) string, workDir string) (cfg *Config, warnings []string, err error) {
	if workDir, err = filepath.Abs(workDir); err != nil {
		return nil, nil, err
	}
	l := newLoader(getenv, workDir)
	l.cfg.File = l.findFile()
	if l.cfg.File != "" {
		l.file, err = readFile(l.cfg.File)
		if err != nil {
			return nil, l.warnings, err
		}
	}
	var problems []error
	for _, s := range Settings() {
		source, given := l.lookup(s.Keys, s.Env)
		if given {
			l.cfg.origins[s.Name] = source.origin
		}
		mayBeEmpty := s.Default == "" || s.Name == "DEFAULT_MANAGED_STR" || s.kind == "list"
		if !given || source.text == "" && !mayBeEmpty {
			source = l.defaultOf(s)
		}
		problems = append(problems, l.set(s, source))
	}
	l.cfg.NoColor = l.cfg.NoColor || getenv("NO_COLOR") != ""
	if errors.Join(problems...) == nil { // otherwise an invalid value would be reported twice
		problems = append(problems, l.crossCheck())
	}
	if err := errors.Join(append(problems, l.checkUnknownKeys())...); err != nil {
		return nil, l.warnings, err
	}
	return l.cfg, l.warnings, nil
}

func (l *loader) set(s Setting, from source) error {
	if s.Support != Works {
		return l.keepOther(s, from)
	}
	return l.assign(s, from)
}

func (l *loader) warnf(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}

func (l *loader) findFile() string {
	if named := l.getenv("ANSIBLE_CONFIG"); named != "" {
		path := l.resolvePath(named, l.workDir)
		for _, path := range []string{path, filepath.Join(path, fileName)} {
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return path
			}
		}
		l.warnf("ANSIBLE_CONFIG names %s, which does not exist", path)
	}
	for _, path := range []string{filepath.Join(l.workDir, fileName), l.resolvePath("~/.ansible.cfg", l.workDir), systemFile} {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		if info, err := os.Stat(filepath.Dir(path)); err == nil && info.Mode()&0o002 == 0 {
			return path
		}
		l.warnf("ignoring %s: it is in a world writable directory. Run chmod o-w on the folder, or name the file in ANSIBLE_CONFIG", path)
	}
	return ""
}

func readFile(path string) (*iniFile, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than the %d bytes allowed for a configuration file", path, maxFileSize)
	}
	return parseINI(textfile.Decode(data), path)
}

// source is the text given for a setting, and where it was given.
type source struct {
	text   string
	origin string // FILE:LINE, or a variable's name
	label  string // begins a message about it
	dir    string // what relative paths start from
}

func (l *loader) lookup(keys, env []string) (found source, given bool) {
	for _, key := range keys {
		if e := l.file.lookup(key); e != nil {
			found = source{words.Unquote(e.text), e.at.String(), e.at.String() + ": " + e.key, filepath.Dir(e.at.File)}
			given = true
		}
	}
	for _, name := range env {
		if text := l.getenv(name); text != "" {
			found, given = source{text, name, name, l.workDir}, true
		}
	}
	return found, given
}

func (l *loader) defaultOf(s Setting) source {
	return source{text: strings.ReplaceAll(s.Default, "{{HOME}}", l.cfg.Home), label: s.Name, dir: l.workDir}
}

func (l *loader) crossCheck() error {
	switch c := l.cfg; {
	case c.Forks < 1:
		return fmt.Errorf("%s: forks must be at least 1", c.Origin("DEFAULT_FORKS"))
	case c.RemotePort > 65535:
		return fmt.Errorf("%s: remote_port must be at most 65535", c.Origin("DEFAULT_REMOTE_PORT"))
	case c.FactCaching == "jsonfile" && c.FactCachingConnection == "":
		return fmt.Errorf("%s: the jsonfile cache needs a folder: set fact_caching_connection", c.Origin("CACHE_PLUGIN"))
	case !containsAll([]string{"jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n", "jinja2.ext.with_"}, c.Jinja2Extensions):
		return fmt.Errorf("%s: jinja2_extensions is not supported: templates cannot load Python extensions", c.Origin("DEFAULT_JINJA2_EXTENSIONS"))
	}
	return nil
}
