package command

import (
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
)

var errNoReport = errors.New("Failed parsing script output! Stdout must be JSON or a line of name=value pairs.")

// readReport lets a stateful command's output decide the changes and the comment. After an error, they still show that output.
func readReport(result *module.StateResult, ran finished) error {
	if ran.Stdout == "" {
		result.Changes, result.Comment = nil, ran.Stderr
		return nil
	}
	report, before, err := parseReport(ran.Stdout)
	if err != nil {
		return err
	}
	changed := false
	if word, given := report.Field("changed"); given {
		changed, err = value.ToBool(word)
	}
	if err != nil {
		return fmt.Errorf("Failed parsing boolean value: %s", value.Str(report.Get("changed")))
	}
	result.Comment = ""
	if comment, given := report.Delete("comment"); given {
		result.Comment = value.Str(comment)
	}
	if !changed {
		result.Changes = nil
		return nil
	}
	result.Changes.Update(report)
	result.Changes.Set("stdout", before)
	return nil
}

// parseReport reads output that is one JSON object, or whose last line is NAME=VALUE pairs. before is all but the report.
func parseReport(output string) (report *value.Dict, before string, err error) {
	if parsed, err := value.ParseJSON(output); err == nil {
		if report, isDict := parsed.(*value.Dict); isDict {
			return report, "", nil
		}
		return nil, "", errors.New("script JSON output must be a JSON object (e.g., {})!")
	}
	output = strings.TrimRight(output, " \t\r\n")
	end := strings.LastIndexByte(output, '\n')
	pairs, err := words.Split(output[end+1:])
	if err != nil {
		return nil, "", errNoReport
	}
	report = value.NewDict(len(pairs))
	for _, pair := range pairs {
		name, text, isPair := strings.Cut(pair, "=")
		if !isPair {
			return nil, "", errNoReport
		}
		report.Set(name, text)
	}
	return report, output[:max(end, 0)], nil
}
