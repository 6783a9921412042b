package vars

import (
	"strings"

	"example.com/drover/internal/lang/value"
)

// reservedNames are the keywords of playbooks, and the functions of templates.
var reservedNames = strings.Fields(`
	cycler dict joiner lipsum lookup namespace now omit q query range undef
	action always any_errors_fatal args async become become_exe become_flags become_method become_user block changed_when
	check_mode collections connection debugger delay delegate_facts delegate_to diff environment fact_path failed_when
	force_handlers gather_facts gather_timeout handlers hosts ignore_errors ignore_unreachable local_action loop loop_control
	max_fail_percentage module_defaults name no_log notify order poll port post_tasks pre_tasks register remote_user rescue
	retries roles run_once serial strategy tags tasks throttle timeout until vars_files vars_prompt when`)

// WarnOfReserved warns, once for each name, of variables that are named like a keyword or hide a function.
func (s *Store) WarnOfReserved(sets ...*value.Dict) {
	for _, variables := range sets {
		if variables.Len() == 0 || s.Warn == nil {
			continue
		}
		for _, name := range reservedNames {
			if !variables.Has(name) {
				continue
			}
			if _, warned := s.reserved.LoadOrStore(name, true); !warned {
				s.Warn(reservedWarning(name, variables.PositionOf(name)))
			}
		}
	}
}

func reservedWarning(name string, at value.Position) string {
	text := "Found variable using reserved name '" + name + "'. Rename it"
	if at.File == "" {
		return text
	}
	return text + " in " + at.String()
}
