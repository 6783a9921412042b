package system

import (
	"example.com/drover/internal/module"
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
