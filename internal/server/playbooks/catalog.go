package playbooks

import (
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/salt/roots"
)

const maxPlaybook = 4 << 20

// notPlaybooks are folders whose many files are not worth reading.
var notPlaybooks = []string{"roles", "collections", "group_vars", "host_vars", "vars", "tasks", "templates", "files"}

// Playbooks lists the files of file_roots that hold plays. Those of the base environment name none.
func (p *Player) Playbooks() ([]api.Playbook, error) {
	all := []api.Playbook{}
	var failures error
	for _, env := range slices.Sorted(maps.Keys(p.Files)) {
		names, err := p.Files.Walk(env, "")
		failures = errors.Join(failures, err)
		for _, name := range names {
			isAside := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return slices.Contains(notPlaybooks, folder) })
			if ending := path.Ext(name); isAside || ending != ".yml" && ending != ".yaml" || !p.holdsPlays(env, name) {
				continue
			}
			all = append(all, api.Playbook{Name: name, Env: env})
			if env == roots.Base {
				all[len(all)-1].Env = ""
			}
		}
	}
	return all, failures
}

func (p *Player) holdsPlays(env, name string) bool {
	file, err := p.Files.Open(env, name)
	if err != nil {
		return false
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxPlaybook)) // what cannot be read or parsed is no playbook
	parsed, _ := yaml.Parse(textfile.Decode(content), name)
	items, _ := value.Items(parsed)
	return slices.ContainsFunc(items, func(item any) bool {
		play, _ := item.(*value.Dict)
		return play.Has("hosts") || play.Has("import_playbook") || play.Has("ansible.builtin.import_playbook")
	})
}
