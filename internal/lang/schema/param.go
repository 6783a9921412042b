// Package schema describes a struct by its tags, and fills it from users' data. Modules
// declare their arguments with it, and settings their keys.
package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Param is one argument or setting, declared by the tags of a struct field:
//
//	Path  string `arg:"path,required,path" alias:"dest,name" doc:"The file to change."`
//	State string `arg:"state" choices:"present,absent" default:"present" doc:"..."`
//
// The field is a string, bool, int, int64 or float64 (or a pointer to one, nil
// when not given), []string, []any, *value.Dict, or any. Embedded structs add
// their fields. After the name, "path" expands ~ and $VARIABLES, and "secret"
// keeps the value out of all output. A *value.Dict named "*" receives every
// argument that no other field does.
type Param struct {
	Name     string
	Aliases  []string
	Type     string // as Ansible's documentation would say it
	Required bool
	Secret   bool
	// Verbatim marks one that takes data from a template, but a word on the command line as it is typed.
	Verbatim bool
	// Escaped marks data that the command line sends as value.Escape has it, since the types of its keys matter.
	Escaped bool
	Default string
	Choices []string
	Doc     string

	field []int
	// isFlag marks a bool that is false unless it is given.
	isFlag bool
}

// OtherParams is the name of the Param that receives all undeclared arguments.
const OtherParams = "*"

// Accepts reports whether name is the parameter's name or one of its aliases.
func (p *Param) Accepts(name string) bool { return name == p.Name || slices.Contains(p.Aliases, name) }

// Params are those of one struct.
type Params []Param

// Of returns the parameters that the tags of a struct type declare.
func Of(t reflect.Type) Params { return paramsOf(t, nil) }

func paramsOf(t reflect.Type, path []int) []Param {
	var params []Param
	for field := range t.Fields() {
		index := slices.Concat(path, field.Index)
		tag := splitTag(field.Tag.Get("arg"))
		if len(tag) == 0 {
			if field.Anonymous {
				params = append(params, paramsOf(field.Type, index)...)
			}
			continue
		}
		p := Param{
			Name: tag[0], Aliases: splitTag(field.Tag.Get("alias")), Type: typeName(field.Type),
			Required: slices.Contains(tag[1:], "required"), Secret: slices.Contains(tag[1:], "secret"),
			Verbatim: slices.Contains(tag[1:], "verbatim"), Escaped: slices.Contains(tag[1:], "escaped"),
			Default: field.Tag.Get("default"), Choices: splitTag(field.Tag.Get("choices")),
			Doc: field.Tag.Get("doc"), field: index, isFlag: field.Type.Kind() == reflect.Bool,
		}
		if slices.Contains(tag[1:], "path") {
			p.Type = strings.Replace(p.Type, "str", "path", 1)
		}
		params = append(params, p)
	}
	return params
}

func splitTag(tag string) []string {
	if tag == "" {
		return nil
	}
	return strings.Split(tag, ",")
}

func typeName(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[*value.Dict]():
		return "dict"
	case reflect.TypeFor[[]string]():
		return "list of str"
	case reflect.TypeFor[[]any]():
		return "list"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.String:
		return "str"
	case reflect.Bool:
		return "bool"
	case reflect.Int, reflect.Int64:
		return "int"
	case reflect.Float64:
		return "float"
	case reflect.Interface:
		return "raw"
	}
	panic(fmt.Sprintf("schema: a parameter cannot be a %s", t))
}

// Traits returns what there is to say of a parameter besides its Doc.
func (p *Param) Traits() string {
	traits := []string{p.Type}
	if p.Required {
		traits = append(traits, "required")
	}
	if len(p.Choices) > 0 {
		traits = append(traits, "one of "+strings.Join(p.Choices, ", "))
	}
	if p.Default != "" {
		traits = append(traits, "default "+strings.ReplaceAll(p.Default, "\n", `\n`))
	}
	if len(p.Aliases) > 0 {
		traits = append(traits, "also "+strings.Join(p.Aliases, ", "))
	}
	return strings.Join(traits, "; ")
}
