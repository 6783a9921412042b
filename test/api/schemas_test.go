package api

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
)

// schemas makes JSON schemas of Go types, with their comments as descriptions.
type schemas struct {
	named    object
	comments map[string]string // by TYPE, or TYPE.FIELD
}

func newSchemas(t *testing.T) *schemas {
	s := &schemas{named: object{}, comments: map[string]string{}}
	for _, folder := range []string{"api", "job"} {
		for _, path := range must(filepath.Glob("../../internal/protocol/" + folder + "/*.go"))(t) {
			for _, declared := range must(parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments))(t).Decls {
				if general, ok := declared.(*ast.GenDecl); ok && general.Tok == token.TYPE {
					s.note(general.Specs[0].(*ast.TypeSpec), general.Doc)
				}
			}
		}
	}
	return s
}

func (s *schemas) note(declared *ast.TypeSpec, doc *ast.CommentGroup) {
	oneLine := func(comment *ast.CommentGroup) string { return strings.Join(strings.Fields(comment.Text()), " ") }
	s.comments[declared.Name.Name] = oneLine(doc)
	if fields, ok := declared.Type.(*ast.StructType); ok {
		for _, field := range fields.Fields.List {
			for _, name := range field.Names {
				s.comments[declared.Name.Name+"."+name.Name] = oneLine(field.Doc)
			}
		}
	}
}

func (s *schemas) of(v any) object {
	if v == nil {
		return object{"type": "object"}
	}
	return s.ofType(reflect.TypeOf(v))
}

var scalars = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Uint64: "integer", reflect.Float64: "number",
}

func (s *schemas) ofType(t reflect.Type) object {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case t == reflect.TypeFor[value.Dict]():
		return object{"type": "object"}
	case t == reflect.TypeFor[value.List]():
		return object{"type": "array", "items": object{"nullable": true}}
	case kind == reflect.Interface:
		return object{"nullable": true}
	case kind == reflect.Pointer:
		return s.ofType(t.Elem())
	case kind == reflect.Slice:
		return object{"type": "array", "items": s.ofType(t.Elem())}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": s.ofType(t.Elem())}
	case kind != reflect.Struct:
		return object{"type": scalars[kind]}
	}
	if s.named[t.Name()] == nil {
		properties := object{}
		s.named[t.Name()] = object{"type": "object", "description": s.comments[t.Name()], "properties": properties}
		s.addFields(properties, t)
	}
	return object{"$ref": "#/components/schemas/" + t.Name()}
}

func (s *schemas) addFields(properties object, t reflect.Type) {
	for field := range t.Fields() {
		if field.Anonymous {
			s.addFields(properties, field.Type)
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		schema := s.ofType(field.Type)
		if comment := s.comments[t.Name()+"."+field.Name]; comment != "" && schema["$ref"] == nil {
			schema["description"] = comment
		}
		properties[name] = schema
	}
}
