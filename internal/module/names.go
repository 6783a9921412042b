package module

import "strings"

// Names returns a list of names without blank ones and stray spaces.
func Names(given []string) (names []string) {
	for _, name := range given {
		name = strings.TrimSpace(name)
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

// SplitNames is Names for texts that may each hold several, with commas between.
func SplitNames(lists ...string) []string { return Names(strings.Split(strings.Join(lists, ","), ",")) }
