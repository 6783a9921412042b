package enroll

import (
	"fmt"
	"regexp"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// configured returns an agent's configuration with an id, and any servers. The
// other keys stay, and wherever a line can be edited, so do the comments.
func configured(text, id string, servers []string) (string, error) {
	text, err := withSetting(text, "id", id)
	if err == nil && len(servers) > 0 {
		return withSetting(text, "master", value.Strings(servers))
	}
	return text, err
}

func settingsIn(text string) (*value.Dict, error) {
	parsed, err := yaml.ParseData(text)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read, so nothing was changed: %w", configPath, err)
	}
	settings, ok := parsed.(*value.Dict)
	if !ok && parsed != nil {
		return nil, fmt.Errorf("%s must hold `key: value` lines, so nothing was changed", configPath)
	}
	return settings.Clone(), nil
}

func withSetting(text, key string, v any) (string, error) {
	settings, err := settingsIn(text)
	if err != nil || value.Equal(settings.Get(key), v) {
		return text, err
	}
	settings.Set(key, v)
	style := yaml.Style{Width: -1}
	lines, err := style.Dump(value.DictOf(key, v))
	if err != nil {
		return "", err
	}
	text = textfile.TrimBOM(text)
	edited := strings.TrimLeft(strings.TrimSuffix(text, "\n")+"\n", "\n") + lines
	if old := regexp.MustCompile(`(?m)^["']?` + key + `["']? *:.*\n?([ -] .*\n?)*`).FindStringIndex(text); old != nil {
		edited = text[:old[0]] + lines + text[old[1]:]
	}
	if got, err := settingsIn(edited); err == nil && value.Equal(got, settings) {
		return edited, nil
	}
	return style.Dump(settings)
}
