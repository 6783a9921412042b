package args

import (
	"cmp"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
)

// Target reads Salt's tgt, which may be a list of ids, and its tgt_type.
func Target(written any, kind string) job.Target {
	ids, isList := value.Items(written)
	if !isList {
		return job.Target{Expression: value.Str(written), Match: kind}
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = value.Str(id)
	}
	return job.Target{Expression: strings.Join(names, ","), Match: cmp.Or(kind, "list")}
}
