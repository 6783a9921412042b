package galaxy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/archive"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/sys/process"
)

// maxArchive bounds a download.
const maxArchive = 1 << 30

// fetch returns a folder that has the source's content. It may use scratch.
func (r *Requirement) fetch(ctx context.Context, scratch string) (string, error) {
	tree := filepath.Join(scratch, "tree")
	switch r.origin {
	case fromFolder:
		return r.Source, nil
	case fromGit:
		return tree, r.clone(ctx, tree)
	}
	packed := r.Source
	if strings.Contains(packed, "://") {
		packed = filepath.Join(scratch, "archive")
		file, err := os.Create(packed)
		if err != nil {
			return "", err
		}
		err = download.To(ctx, file, download.Request{URL: r.Source, Env: process.Inherit(nil), Limit: maxArchive, Login: download.Login{Eager: true}})
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	packed, err := filepath.Abs(packed)
	if err = errors.Join(err, os.Mkdir(tree, 0o700)); err != nil {
		return "", err
	}
	_, err = archive.UnarchiveModule().Run(ctx, &module.Call{Env: process.Inherit(nil)}, value.DictOf("src", packed, "dest", tree, "remote_src", true))
	// Most archives wrap their content in one folder, so descend into it, unless it is a role's own,
	// such as tasks.
	if entries, _ := os.ReadDir(tree); len(entries) == 1 && entries[0].IsDir() && !isRole(tree) {
		tree = filepath.Join(tree, entries[0].Name())
	}
	return tree, err
}

func (r *Requirement) clone(ctx context.Context, tree string) error {
	if strings.HasPrefix(r.Version, "-") {
		return fmt.Errorf("%q is not a branch, a tag or a commit", r.Version)
	}
	version := r.Version
	if version == "" || version == "*" {
		version = "HEAD"
	}
	// git keeps the terminal, so that it can ask for a password or a passphrase.
	git := func(args ...string) error {
		gitArgs := append([]string{"-c", "protocol.ext.allow=never", "-c", "advice.detachedHead=false"}, args...)
		output, err := exec.CommandContext(ctx, "git", gitArgs...).CombinedOutput()
		if errors.Is(err, exec.ErrNotFound) {
			return errors.New("git is needed, and is not installed")
		} else if err != nil {
			return errors.New(strings.ReplaceAll(strings.TrimSpace(string(output)), r.Source, r.shown()))
		}
		return nil
	}
	if err := git("clone", "--quiet", "--", r.Source, tree); err != nil {
		return err
	}
	if err := git("-C", tree, "checkout", "--quiet", version, "--"); err != nil {
		return fmt.Errorf("it has no version %s: %w", version, err)
	}
	return nil
}
