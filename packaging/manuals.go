package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli"
)

func (r *release) writeManuals() error {
	// Some flags take their defaults from the environment.
	environment := os.Environ()
	os.Clearenv()
	drover, daemon := cli.Commands("drover"), agentCommand()
	var err error
	for _, variable := range environment {
		name, text, _ := strings.Cut(variable, "=")
		err = errors.Join(err, os.Setenv(name, text))
	}
	return errors.Join(err, r.writeManual(drover, "1"), r.writeManual(daemon, "8"))
}

// agentCommand describes drover-agent, which is too small to link cobra, in its own words.
func agentCommand() *cobra.Command {
	var usage strings.Builder
	agent.Main(context.Background(), []string{"-help"}, io.Discard, &usage)
	return &cobra.Command{
		Use: "drover-agent", Short: "Keep this host connected to a Drover server, and run its jobs",
		Long: "It dials out to a server, stays connected, and runs the jobs that it is sent. " +
			"drover-enroll(1) sets it up over SSH.\n\n```\n" + usage.String() + "```",
		Example: "  drover-agent --join @token-file",
	}
}

// writeManual writes the pages of a command and of all below it.
func (r *release) writeManual(cmd *cobra.Command, section string) error {
	cmd.DisableAutoGenTag = true
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			if err := r.writeManual(child, section); err != nil {
				return err
			}
		}
	}
	var page bytes.Buffer
	compressor := gzip.NewWriter(&page)
	header := &doc.GenManHeader{Section: section, Date: &r.time, Source: "Drover " + r.version, Manual: "Drover"}
	if err := errors.Join(doc.GenMan(cmd, header, compressor), compressor.Close()); err != nil {
		return err
	}
	return r.stage("man"+section+"/"+strings.ReplaceAll(cmd.CommandPath(), " ", "-")+"."+section+".gz", page.Bytes())
}

func (r *release) manuals(share, section string) []entry {
	return copies(share+"/man/man"+section, r.staged("man"+section+"/*"))
}
