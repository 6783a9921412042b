package main

import (
	"bytes"
	"errors"

	"example.com/drover/internal/cli"
)

func (r *release) writeCompletions() error {
	drover := cli.Commands("drover")
	var bash, zsh, fish bytes.Buffer
	if err := errors.Join(drover.GenBashCompletionV2(&bash, true), drover.GenZshCompletion(&zsh), drover.GenFishCompletion(&fish, true)); err != nil {
		return err
	}
	return errors.Join(r.stage("bash", bash.Bytes()), r.stage("zsh", zsh.Bytes()), r.stage("fish", fish.Bytes()))
}

func (r *release) completions(share, format string) []entry {
	zsh := "site-functions"
	if format == "deb" { // Debian's zsh looks for that only under /usr/local
		zsh = "vendor-completions"
	}
	return []entry{
		{path: share + "/bash-completion/completions/drover", source: r.staged("bash"), mode: readable},
		{path: share + "/zsh/" + zsh + "/_drover", source: r.staged("zsh"), mode: readable},
		{path: share + "/fish/vendor_completions.d/drover.fish", source: r.staged("fish"), mode: readable},
	}
}
