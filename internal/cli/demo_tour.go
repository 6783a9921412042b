package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"example.com/drover/internal/protocol/api"
)

const tourAdvice = "There, accept the key of cache1, and run the playbook site.yml: as a dry run, and then for real.\n"

// tourPlaybook writes one file for each host, inside the demo's folder.
const tourPlaybook = `- name: Configure the app
  hosts: all
  gather_facts: false
  vars:
    conf: "{{ demo_dir }}/{{ inventory_hostname }}/app.conf"
  tasks:
    - name: Write the settings
      copy:
        dest: "{{ conf }}"
        content: |
          listen = 127.0.0.1:8080
          workers = {{ 8 if inventory_hostname.startswith('web') else 2 }}
          log_level = warning
          keepalive = 30
      notify: Reload the app

    - name: Check the settings
      command: grep -c = {{ conf | quote }}
      changed_when: false

  handlers:
    - name: Reload the app
      debug:
        msg: A real playbook would restart a service here.
`

// tourSettings are what each host starts with, so that the playbook has lines to change.
const tourSettings = "listen = 127.0.0.1:8080\nworkers = 2\nlog_level = debug\n"

func (d *demo) fileRoot() string { return filepath.Join(d.dir, "files") }

// prepareTour gives the console something to do: a playbook to run, and a key to accept.
func (d *demo) prepareTour(ctx context.Context, client *api.Client) error {
	about, err := client.Server(ctx)
	if err != nil {
		return err
	}
	if err := d.startAgent("cache", 1, "--server="+about.Addresses[0], "--pin="+about.Pin); err != nil {
		return err
	}
	if err := awaitAgents(ctx, client, 1, api.Pending); err != nil {
		return err
	}
	found, err := client.Hosts(ctx, api.HostQuery{})
	if err != nil {
		return err
	}
	for _, host := range found.Hosts {
		err = errors.Join(err, os.WriteFile(filepath.Join(d.dir, host.ID, "app.conf"), []byte(tourSettings), 0o600))
	}
	return errors.Join(err, d.writePlaybook())
}

// writePlaybook leaves it readable whatever the umask: under root, another user evaluates it. All else in the folder is private.
func (d *demo) writePlaybook() error {
	quotedDir, _ := json.Marshal(d.dir) // text always encodes
	playbook := filepath.Join(d.fileRoot(), "site.yml")
	variables := filepath.Join(d.fileRoot(), "group_vars", "all.yml")
	return errors.Join(
		os.MkdirAll(filepath.Dir(variables), 0o755),
		os.WriteFile(playbook, []byte(tourPlaybook), 0o644),
		os.WriteFile(variables, []byte("demo_dir: !unsafe "+string(quotedDir)+"\n"), 0o644),
		os.Chmod(playbook, 0o644), os.Chmod(variables, 0o644),
		os.Chmod(filepath.Dir(variables), 0o755), os.Chmod(d.fileRoot(), 0o755), os.Chmod(d.dir, 0o711),
	)
}
