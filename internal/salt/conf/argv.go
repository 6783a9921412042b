package conf

import (
	"errors"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

// Argv reads a program and its arguments: a list, or text that is split as a shell would, though none is run.
func Argv(command any) (argv []string, err error) {
	if text, isText := command.(string); isText {
		argv, err = words.Split(text)
	} else if items, isList := value.Items(command); isList {
		for _, item := range items {
			argv = append(argv, value.Str(item))
		}
	}
	if err == nil && (len(argv) == 0 || argv[0] == "") {
		err = errors.New("it must name a program")
	}
	return argv, err
}
