package cron

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"example.com/drover/internal/resource"
	usertab "example.com/drover/internal/resource/crontab"
	"example.com/drover/internal/resource/file/managed"
)

// crontab is a file of the system's or, without a path, a user's table.
type crontab struct {
	host       resource.Host
	user, path string
	text       string
}

func openCrontab(ctx context.Context, h resource.Host, user, file string) (tab *crontab, err error) {
	tab = &crontab{host: h, user: user, path: file}
	if file == "" {
		tab.text, err = usertab.Read(ctx, h, user)
		return tab, err
	}
	if !filepath.IsAbs(file) {
		tab.path = filepath.Join("/etc/cron.d", file)
	}
	if filepath.Clean(tab.path) == "/etc/crontab" {
		return nil, errors.New("Will not manage /etc/crontab via cron_file, see documentation.")
	}
	if name := filepath.Base(file); !regexp.MustCompile(`^[\w-]+$`).MatchString(name) {
		h.Warn("Filename portion of cron_file (%q) should consist solely of upper- and lower-case letters, digits, underscores, and hyphens", name)
	}
	tab.text, _, err = managed.ReadText(tab.path)
	return tab, err
}

func (t *crontab) title() string {
	if t.path == "" && t.user != "" {
		return fmt.Sprintf("crontab for user %q", t.user)
	}
	return cmp.Or(t.path, "crontab")
}

func (t *crontab) save(ctx context.Context, text string) error {
	if t.path != "" {
		return managed.WriteText(ctx, t.host, t.path, text)
	}
	return usertab.Write(ctx, t.host, t.user, text)
}

// backup writes a copy to the temporary folder. In /etc/cron.d, some crons would run the copy too.
func (t *crontab) backup() (string, error) {
	file, err := os.CreateTemp(t.host.Env.TempDir(), "crontab")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(t.text)
	return file.Name(), errors.Join(err, file.Close())
}
