package cli

import (
	"errors"
	"os"
	"path/filepath"
)

// demoState writes one file in its agent's folder, which is inside the demo's.
const demoState = `motd:
  file.managed:
    - name: {{ grains['demo_dir'] | path_join('motd') | json }}
    - contents: Welcome to {{ grains['id'] }}.

announce:
  cmd.run:
    - name: echo The message has changed.
    - onchanges:
      - file: motd
`

func (d *demo) writeState() error {
	return errors.Join(os.MkdirAll(d.fileRoot(), 0o700), os.WriteFile(filepath.Join(d.fileRoot(), "motd.sls"), []byte(demoState), 0o600))
}
