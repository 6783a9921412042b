package archive

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/sys/process"
)

var (
	errUnknownOption = errors.New("Drover unpacks archives itself, and lacks this option: run tar or unzip with the command module")

	optionsWithValue = strings.Fields("--strip-components --exclude --transform --xform --owner --group --mode --add-file --warning")
	// idleTarOptions ask for what happens anyway, or change only what tar prints.
	ignoredTarOptions = strings.Fields(`--wildcards --wildcards-match-slash --recursion --show-transformed-names --show-stored-names
		--overwrite --overwrite-dir --unlink-first -U --delay-directory-restore --no-xattrs --no-acls --no-selinux --force-local
		--verbose -v --warning --sparse -S --auto-compress -a -z --gzip --gunzip -j --bzip2 -J --xz --lzma --lzip --zstd`)
	versionControlNames = strings.Fields(`CVS RCS SCCS .git .gitignore .gitattributes .gitmodules .cvsignore .svn .arch-ids {arch}
		=RELEASE-ID =meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs`)
)

// readEnvironment takes the options that tar or unzip would find there.
func (s *selection) readEnvironment(env process.Environment) error {
	name := "TAR_OPTIONS"
	if s.isZip {
		name = "UNZIP"
	}
	text, _ := env.Lookup(name)
	options, err := words.Split(text)
	if err == nil {
		err = s.readOptions(options)
	}
	if err != nil {
		return fmt.Errorf("the variable %s: %w", name, err)
	}
	return nil
}

// readOptions takes the options of tar and unzip that roles put in extra_opts.
func (s *selection) readOptions(options []string) error {
	for i := 0; i < len(options); i++ {
		name, text, attached := s.splitOption(strings.TrimSpace(options[i]))
		if !attached && (slices.Contains(optionsWithValue, name) || s.isZip && name == "-P") {
			i++
			if i == len(options) {
				return fmt.Errorf("%s needs a value", name)
			}
			text = options[i]
		}
		if err := s.readOption(name, text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *selection) splitOption(word string) (name, text string, attached bool) {
	if password, found := strings.CutPrefix(word, "-P"); found && s.isZip {
		return "-P", password, password != ""
	}
	if !strings.HasPrefix(word, "--") {
		return word, "", false
	}
	name, text, attached = strings.Cut(word, "=")
	if full := "--strip-components"; len(name) >= len("--str") && strings.HasPrefix(full, name) { // tar takes abbreviations
		name = full
	}
	return name, text, attached
}

func (s *selection) readOption(name, text string) error {
	switch {
	case name == "":
	case name[0] != '-':
		s.include = append(s.include, name)
	case strings.HasPrefix(name, "--"):
		return s.readTarOption(name, text)
	default:
		read := s.readTarOption
		if s.isZip {
			read = s.readZipOption
		}
		for _, letter := range name[1:] {
			if err := read("-"+string(letter), text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *selection) readZipOption(name, text string) error {
	switch name {
	case "-j":
		s.flatten = true
	case "-n":
		s.keepOld = true
	case "-u":
		s.keepNewer = true
	case "-C":
		s.ignoreCase = true
	case "-K":
		s.specialBits = true
	case "-P":
		s.password = text
	case "-o", "-q":
	default:
		return errUnknownOption
	}
	return nil
}

func (s *selection) readTarOption(name, text string) error {
	switch name {
	case "--strip-components":
		count, err := strconv.Atoi(text)
		if err != nil || count < 0 {
			return fmt.Errorf("%q is not a count", text)
		}
		s.strip = count
	case "--exclude":
		s.exclude = append(s.exclude, text)
	case "--exclude-vcs":
		s.exclude = append(s.exclude, versionControlNames...)
	case "--add-file":
		s.include = append(s.include, text)
	case "--transform", "--xform":
		return s.readRenames(text)
	case "--one-top-level":
		s.top = cmp.Or(text, archiveEnding.ReplaceAllString(s.archiveName, ""))
	case "--owner", "--group", "--mode": // tar heeds these only when it packs
	case "--anchored", "--no-anchored":
		s.anchored = name == "--anchored"
		s.unanchored = name == "--no-anchored"
	case "--no-wildcards":
		s.literal = true
	case "--ignore-case":
		s.ignoreCase = true
	case "--no-recursion":
		s.shallow = true
	case "-o", "--no-same-owner", "--same-owner":
		s.ownOwner = name != "--same-owner"
	case "--numeric-owner":
		s.numericOnly = true
	case "--no-same-permissions":
		s.umasked = true
	case "-p", "--same-permissions", "--preserve-permissions":
		s.umasked = false
	case "--no-overwrite-dir":
		s.keepFolders = true
	case "--keep-directory-symlink":
		s.keepLinks = true
	case "-m", "--touch":
		s.touch = true
	case "-i", "--ignore-zeros":
		s.ignoreZeros = true
	case "--skip-old-files":
		s.keepOld = true
	case "--keep-newer-files":
		s.keepNewer = true
	default:
		if !slices.Contains(ignoredTarOptions, name) {
			return errUnknownOption
		}
	}
	return nil
}

var archiveEnding = regexp.MustCompile(`(\.tar)?\.[^.]*$`)
