package file

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

// sourcesArgs name templates whose text goes into a file.
type sourcesArgs struct {
	Source   any      `arg:"source" doc:"A file that has the text, as for file.managed."`
	Hash     string   `arg:"source_hash" doc:"Its digest."`
	Sources  []any    `arg:"sources" doc:"Several such files, all of which are used."`
	Hashes   []string `arg:"source_hashes" doc:"Their digests."`
	Template any      `arg:"template" doc:"The engine that renders them: jinja, which is the default, or None."`
	templateArgs
}

func (a *sourcesArgs) texts(ctx context.Context, call *module.Call, dest string) (texts []string, err error) {
	sources, hashes := a.Sources, a.Hashes
	if value.Truthy(a.Source) {
		if len(sources) > 0 {
			return nil, errors.New("source and sources are mutually exclusive")
		}
		sources, hashes = []any{a.Source}, []string{a.Hash}
	}
	for i, address := range sources {
		request := source.Request{Source: address, Dest: dest, SkipVerify: true, Refresh: true}
		if i < len(hashes) && hashes[i] != "" {
			request.Hash, request.SkipVerify = hashes[i], false
		}
		text, err := a.text(ctx, call, request)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (a *sourcesArgs) text(ctx context.Context, call *module.Call, request source.Request) (string, error) {
	from, err := source.Find(ctx, call, request)
	if err != nil {
		return "", err
	}
	engine := "jinja"
	if value.Truthy(a.Template) {
		engine = value.Str(a.Template)
	} else if call.Given("template") {
		return from.Text(ctx)
	}
	variables, err := a.over(nil)
	if err != nil {
		return "", err
	}
	return from.Render(ctx, engine, variables)
}

type additionArgs struct {
	nameArgs
	sourcesArgs
	Text        []string `arg:"text" doc:"The text, or a list of texts. Each is added unless the file has it."`
	MakeDirs    bool     `arg:"makedirs" doc:"Create the folders above the file."`
	IgnoreSpace bool     `arg:"ignore_whitespace" default:"true" doc:"Let spaces differ when looking for the text in the file."`
}

// read returns the texts to add, and the file's own. The file is created if need be.
func (a *additionArgs) read(ctx context.Context, call *module.Call) (chunks []string, old string, err error) {
	chunks, err = a.texts(ctx, call, a.Name)
	if err != nil {
		return nil, "", err
	}
	if chunks == nil {
		chunks = a.Text
	}
	if chunks == nil {
		return nil, "", errors.New("give text, source or sources")
	}
	if managed.Peek(a.Name, true) != nil {
		old, err = contentOf(a.Name)
		return chunks, old, err
	}
	if err := (access{}).needFolder(ctx, call, a.Name, a.MakeDirs, fmt.Errorf("%s: file not found", a.Name)); err != nil {
		return nil, "", err
	}
	_, err = ensure(ctx, call, a.Name, file.Goal{Kind: file.AnyKind, Follow: true})
	return chunks, "", err
}

// missingLines returns the lines of each chunk that text lacks.
func (a *additionArgs) missingLines(text string, chunks []string) (lines []string) {
	for _, chunk := range chunks {
		if a.IgnoreSpace && !hasLines(text, chunk) || !a.IgnoreSpace && !hasText(text, chunk) {
			lines = append(lines, value.SplitLines(chunk)...)
		}
	}
	return lines
}

// hasLines reports whether chunk is in text as whole lines, whatever the space around its words.
func hasLines(text, chunk string) bool {
	if strings.Contains("\n"+text+"\n", "\n"+strings.TrimSuffix(chunk, "\n")+"\n") {
		return true
	}
	words := strings.Fields(strings.ToValidUTF8(chunk, "\uFFFD"))
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	found, _ := regexp.MatchString(`(?m)^\s*`+strings.Join(words, `\s*`)+`\s*$`, text) // only its size could make it fail
	return found
}

// hasText also tries chunk as a regular expression, as Salt does.
func hasText(text, chunk string) bool {
	if strings.Contains(text, chunk) {
		return true
	}
	pattern, err := pyre.Compile(chunk, pyre.Multiline)
	if err != nil {
		return false
	}
	found, _ := pattern.Search(text)
	return found != nil
}

// add runs write on the lines that are missing, which returns the difference.
func (a *additionArgs) add(ctx context.Context, call *module.Call, verb string, missing func(string, []string) []string,
	write func(old, added string) (string, error),
) (*module.StateResult, error) {
	isNew := managed.Peek(a.Name, true) == nil
	chunks, old, err := a.read(ctx, call)
	if err != nil {
		return nil, err
	}
	lines := missing(old, chunks)
	switch {
	case isNew && (call.Check || len(lines) == 0):
		return changed(call, value.DictOf("new", a.Name), "Created empty file %s", "File %s is set to be created", a.Name), nil
	case len(lines) == 0:
		return module.Unchanged("File %s is in correct state", a.Name), nil
	}
	diff, err := write(old, managed.JoinLines(lines))
	if err != nil {
		return nil, err
	}
	return call.Changes(value.DictOf("diff", diff), fmt.Sprintf("%s %d lines", verb, len(lines)), "File "+a.Name+" is set to be updated"), nil
}

func appendState(ctx context.Context, call *module.Call, args *additionArgs) (*module.StateResult, error) {
	return args.add(ctx, call, "Appended", args.missingLines, func(old, added string) (string, error) {
		before := managed.JoinLines(managed.Lines(old))
		diff := spacedDiff(before, before+added)
		if old != "" && !strings.HasSuffix(old, "\n") {
			added = "\n" + added
		}
		_, err := file.Append(call.Host(), args.Name, added)
		return diff, err
	})
}

// spacedDiff is how Salt shows an append: with an empty line after each heading, and no newline at the end.
func spacedDiff(old, edited string) string {
	lines := strings.Split(strings.TrimSuffix(textDiff(old, edited), "\n"), "\n")
	for i, line := range lines {
		if i < 2 || strings.HasPrefix(line, "@@") {
			lines[i] += "\n"
		}
	}
	return strings.Join(lines, "\n")
}

type prependArgs struct {
	additionArgs
	Header bool `arg:"header" doc:"Add the text unless the file begins with it, even if it is further down."`
}

func prependState(ctx context.Context, call *module.Call, args *prependArgs) (*module.StateResult, error) {
	missing := args.missingLines
	if args.Header {
		missing = missingHeader
	}
	return args.add(ctx, call, "Prepended", missing, func(old, added string) (string, error) {
		return textDiff(old, added+old), rewrite(ctx, call, args.Name, old, added+old, "")
	})
}

func missingHeader(text string, chunks []string) (header []string) {
	for _, chunk := range chunks {
		header = append(header, value.SplitLines(chunk)...)
	}
	if lines := managed.Lines(text); slices.Equal(lines[:min(len(lines), len(header))], header) {
		return nil
	}
	return header
}
