package session

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
)

// CompleteTarget offers groups and hosts for the last term of a pattern.
func (s *Session) CompleteTarget(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	// No passwords: a press of Tab must not ask for one.
	w, err := workspace.Open(cmd.Context(), workspace.Options{Config: s.Config, Sources: s.Options.Sources})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer w.Close()
	before := typed[:strings.LastIndexAny(typed, ":,&!")+1]
	var offers []string
	for _, group := range w.Inventory.Groups() {
		offers = append(offers, cobra.CompletionWithDesc(before+group, "group"))
	}
	for _, host := range taskexec.Names(w.Inventory.Hosts()) {
		offers = append(offers, before+host)
	}
	return startingWith(typed, offers), cobra.ShellCompDirectiveNoFileComp
}

// CompleteFirstTarget is CompleteTarget for a command whose first argument is the target.
func (s *Session) CompleteFirstTarget(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return s.CompleteTarget(cmd, args, typed)
}

// CompleteModule offers the names of the built-in modules.
func CompleteModule(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	for _, m := range workspace.Builtin().Modules.All() {
		offers = append(offers, cobra.CompletionWithDesc(m.Name, m.Summary))
	}
	return startingWith(typed, offers), cobra.ShellCompDirectiveNoFileComp
}

// CompleteCall offers functions, then their keys, then a key's choices.
func CompleteCall(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return CompleteModule(cmd, args, typed)
	}
	m := workspace.Builtin().Modules.Find(args[0])
	if m == nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var offers []string
	if key, _, hasKey := strings.Cut(typed, "="); hasKey {
		if param := m.Param(key); param != nil {
			for _, choice := range param.Choices {
				offers = append(offers, key+"="+choice)
			}
		}
		return startingWith(typed, offers), cobra.ShellCompDirectiveNoFileComp
	}
	for _, param := range m.Documented() {
		if m.Param(param.Name) != nil && !strings.ContainsAny(param.Name[:1], "_*") {
			offers = append(offers, cobra.CompletionWithDesc(param.Name+"=", param.Doc))
		}
	}
	return startingWith(typed, offers), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func startingWith(typed string, offers []string) []string {
	var kept []string
	for _, offer := range offers {
		if strings.HasPrefix(offer, typed) {
			kept = append(kept, offer)
		}
	}
	return kept
}

// CompletePlaybook offers YAML files.
func CompletePlaybook(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt
}
