package ssh

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
)

// criterion is one condition of a Match line.
type criterion struct {
	name, argument string
	negated        bool
}

func parseMatch(arguments []string) ([]criterion, error) {
	var criteria []criterion
	for i := 0; i < len(arguments); i++ {
		word, negated := strings.CutPrefix(arguments[i], "!")
		name, argument, _ := strings.Cut(word, "=")
		name = strings.ToLower(name)
		switch name {
		case "all":
			if i > 1 || i+1 < len(arguments) {
				return nil, needsSystem("the SSH configuration combines Match all with other criteria")
			}
		case "canonical", "final":
		case "host", "originalhost", "user", "localuser", "tagged", "exec":
			if argument == "" && i+1 < len(arguments) {
				i++
				argument = arguments[i]
			}
			if argument == "" || argument[0] == '=' {
				return nil, needsSystem("the SSH configuration has Match %s without a plain argument", name)
			}
		default:
			return nil, needsSystem("the SSH configuration has Match %s", name)
		}
		criteria = append(criteria, criterion{name, argument, negated})
	}
	return criteria, nil
}

// match reports whether a Match line applies. It cannot if possible is false, though it may still ask for a final pass.
func (r *configReader) match(ctx context.Context, arguments []string, possible bool) (bool, error) {
	criteria, err := parseMatch(arguments)
	if err != nil {
		return false, err
	}
	matched := possible
	for _, c := range criteria {
		r.wantsFinalPass = r.wantsFinalPass || c.name == "final"
		if !matched {
			continue
		}
		holds, err := r.holds(ctx, c)
		if err != nil {
			return false, err
		}
		matched = holds != c.negated
	}
	return matched, nil
}

func (r *configReader) holds(ctx context.Context, c criterion) (bool, error) {
	patterns := strings.Split(c.argument, ",")
	hostPatterns := strings.Split(strings.ToLower(c.argument), ",")
	switch c.name {
	case "canonical", "final":
		return r.isFinalPass, nil
	case "host":
		return listMatch(hostPatterns, strings.ToLower(r.hostName(r.alias))), nil
	case "originalhost":
		return listMatch(hostPatterns, strings.ToLower(r.alias)), nil
	case "user":
		return listMatch(patterns, r.remoteUser()), nil
	case "localuser":
		return listMatch(patterns, localUser()), nil
	case "tagged":
		return listMatch(patterns, r.text("tag")), nil
	case "exec":
		return r.succeeds(ctx, c.argument)
	}
	return true, nil
}

// succeeds runs the command of Match exec. Its result is not kept, since such commands also renew certificates.
func (r *configReader) succeeds(ctx context.Context, template string) (bool, error) {
	host := r.hostName(r.alias)
	// Names may come from an inventory plugin, and must not become shell code.
	for token, name := range map[string]string{"%h": host, "%n": r.alias, "%k": r.alias, "%r": r.remoteUser()} {
		if strings.Contains(template, token) && (strings.ContainsAny(name, "'`\"$;&<>|(){} \t\r\n") || strings.HasPrefix(name, "-")) {
			return false, refused("%q has characters that the shell of Match exec would act on: correct the host's address or user", name)
		}
	}
	command, known := r.expandTokens(template, r.alias, host)
	if !known {
		return false, needsSystem("the SSH configuration has Match exec %q", template)
	}
	err := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", command).Run()
	if exit, ran := errors.AsType[*exec.ExitError](err); err == nil || ran && exit.Exited() {
		return err == nil, nil
	}
	return false, refused("Match exec %q in the SSH configuration: %w", command, err)
}
