package jinja

import (
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Syntax holds the settings that decide how a template's text is read. Start
// from DefaultSyntax.
type Syntax struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatementPrefix        string
	LineCommentPrefix          string
	Newline                    string
	TrimBlocks                 bool
	LstripBlocks               bool
	KeepTrailingNewline        bool
}

// DefaultSyntax returns Ansible's settings.
func DefaultSyntax() Syntax {
	return Syntax{
		BlockStart: "{%", BlockEnd: "%}",
		VariableStart: "{{", VariableEnd: "}}",
		CommentStart: "{#", CommentEnd: "#}",
		Newline: "\n", TrimBlocks: true,
	}
}

// Set changes the setting that Jinja calls name.
func (s *Syntax) Set(name string, v any) (err error) {
	texts := map[string]*string{
		"block_start_string": &s.BlockStart, "block_end_string": &s.BlockEnd,
		"variable_start_string": &s.VariableStart, "variable_end_string": &s.VariableEnd,
		"comment_start_string": &s.CommentStart, "comment_end_string": &s.CommentEnd,
		"line_statement_prefix": &s.LineStatementPrefix, "line_comment_prefix": &s.LineCommentPrefix,
		"newline_sequence": &s.Newline,
	}
	switches := map[string]*bool{
		"trim_blocks": &s.TrimBlocks, "lstrip_blocks": &s.LstripBlocks, "keep_trailing_newline": &s.KeepTrailingNewline,
	}
	if setting, ok := switches[name]; ok {
		*setting, err = value.ToBool(v)
		return err
	}
	setting, ok := texts[name]
	if !ok {
		return fmt.Errorf("there is no template setting named '%s'", name)
	}
	*setting, ok = v.(string)
	if !ok && v != nil {
		return fmt.Errorf("%s must be a string, not %s", name, value.TypeName(v))
	}
	return nil
}

func (s *Syntax) validate() error {
	switch {
	case s.BlockStart == "" || s.BlockEnd == "" || s.VariableStart == "" || s.VariableEnd == "" || s.CommentStart == "" || s.CommentEnd == "":
		return errors.New("a template's delimiters cannot be empty")
	case s.BlockStart == s.VariableStart || s.BlockStart == s.CommentStart || s.VariableStart == s.CommentStart:
		return errors.New("the block, variable and comment start strings must differ")
	case s.Newline != "\n" && s.Newline != "\r\n" && s.Newline != "\r":
		return errors.New(`newline_sequence must be \n, \r\n or \r`)
	}
	return nil
}

const headerPrefix = "#jinja2:"

// FindsCodeIn reports whether text has a header or an opening delimiter.
func (s *Syntax) FindsCodeIn(text string) bool {
	return strings.HasPrefix(text, headerPrefix) ||
		strings.Contains(text, s.BlockStart) || strings.Contains(text, s.VariableStart) || strings.Contains(text, s.CommentStart)
}

// readHeader applies the settings of a first line such as
// "#jinja2: lstrip_blocks: True", and returns the text after it.
func (s *Syntax) readHeader(text string) (string, error) {
	header, rest, ok := strings.Cut(strings.TrimPrefix(text, headerPrefix), "\n")
	if !ok {
		return "", errors.New("the '#jinja2:' line must end with a newline")
	}
	for pair := range strings.SplitSeq(header, ",") {
		name, spelled, ok := strings.Cut(pair, ":")
		v, isLiteral := headerValue(strings.TrimSpace(spelled))
		if !ok || !isLiteral {
			return "", fmt.Errorf("failed to parse jinja2 override: %s in the '#jinja2:' line is not of the form name:True or name:'text'", value.Repr(pair))
		}
		if err := s.Set(strings.TrimSpace(name), v); err != nil {
			return "", fmt.Errorf("in the '#jinja2:' line: %w", err)
		}
	}
	return rest, nil
}

func headerValue(spelled string) (any, bool) {
	if spelled != "" && (spelled[0] == '\'' || spelled[0] == '"') && stringLength(spelled) == len(spelled) {
		text, err := unescape(spelled[1 : len(spelled)-1])
		return text, err == nil
	}
	return namedConstant(spelled)
}
