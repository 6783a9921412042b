package system

import (
	"context"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

func settingModules(root string) []*module.Module {
	community := func(name, summary string) module.Spec {
		return module.Spec{Name: name, Aliases: []string{"community.general." + name}, Summary: summary}
	}
	batchable := func(spec module.Spec) module.Spec {
		spec.Batchable = true
		return spec
	}
	return []*module.Module{
		module.DefineOn(root, module.Spec{
			Name: "getent", Summary: "Read a database of the name service into facts.",
			Effect: module.Reads,
		}, runGetent),
		module.DefineOn(root, module.Spec{Name: "hostname", Summary: "Set the host's name."}, runHostname),
		module.DefineOn(root, community("timezone", "Set the time zone."), runTimezone),
		module.DefineOn(root, batchable(community("locale_gen", "Generate or remove locales.")), runLocaleGen),
		module.DefineWithCall(root, batchable(community("alternatives", "Manage a link that update-alternatives keeps.")), runAlternatives),
	}
}

func bootedWithSystemd(h resource.Host) bool {
	return managed.Peek(h.Root+"/run/systemd/system", true).IsFolder()
}

// settingFile holds one value: alone, or after a prefix such as NAME= among other lines.
type settingFile struct{ path, prefix, quote string }

func (f settingFile) read(h resource.Host) (string, error) {
	text, _, err := managed.ReadText(h.Root + f.path)
	for _, line := range managed.Lines(text) {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), f.prefix); ok && rest != "" && rest[0] != '#' {
			return strings.Trim(rest, `"' `), err
		}
	}
	return "", err
}

func (f settingFile) write(ctx context.Context, h resource.Host, setting string) error {
	text, _, err := managed.ReadText(h.Root + f.path)
	if err != nil {
		return err
	}
	var lines []string
	for _, line := range managed.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), f.prefix) {
			lines = append(lines, line)
		}
	}
	return managed.WriteText(ctx, h, h.Root+f.path, managed.JoinLines(append(lines, f.prefix+f.quote+setting+f.quote)))
}
