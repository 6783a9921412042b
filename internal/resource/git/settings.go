package git

import (
	"cmp"
	"context"
	"strings"

	"example.com/drover/internal/resource"
)

// Settings are those of a repository, or with Global a user's own.
type Settings struct {
	*Runner
	Global bool
}

func (s *Settings) command(args ...string) []string {
	if s.Global {
		return append([]string{"config", "--global"}, args...)
	}
	return append([]string{"config", "--local"}, args...)
}

// query runs git config, and returns the records that it prints. Finding none is not an error.
func (s *Settings) query(ctx context.Context, args ...string) ([]string, error) {
	argv := s.command(append([]string{"--null"}, args...)...)
	output, err := s.Run(ctx, argv...)
	if err == nil && output.ExitCode == 1 && output.Stderr == "" {
		return nil, nil
	}
	if err = cmp.Or(err, resource.Failure(append([]string{"git"}, argv...), output)); err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(output.Stdout, "\x00"), "\x00"), nil
}

// Get returns all the values of a key.
func (s *Settings) Get(ctx context.Context, key string) ([]string, error) {
	return s.query(ctx, "--get-all", "--", key)
}

// Find returns the values, by key, that match two regular expressions. An empty one for values matches all.
func (s *Settings) Find(ctx context.Context, keys, values string) (map[string][]string, error) {
	records, err := s.query(ctx, "--get-regexp", "--", keys, values)
	found := map[string][]string{}
	for _, record := range records {
		key, text, _ := strings.Cut(record, "\n")
		found[key] = append(found[key], text)
	}
	return found, err
}

// Set replaces all the values of a key. Do not call it in a dry run.
func (s *Settings) Set(ctx context.Context, key string, values []string) error {
	how := "--replace-all"
	for _, text := range values {
		if _, err := s.Output(ctx, s.command(how, "--", key, text)...); err != nil {
			return err
		}
		how = "--add"
	}
	return nil
}

// Unset removes the values of a key that match, as in Find. Do not call it in a dry run.
func (s *Settings) Unset(ctx context.Context, key, values string) error {
	_, err := s.Output(ctx, s.command("--unset-all", "--", key, values)...)
	return err
}
