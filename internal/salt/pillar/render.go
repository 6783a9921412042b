package pillar

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/salt/sls"
)

// source is a file: its name within the roots, its path on disk, and its text.
type source struct{ name, path, text string }

func (c *compilation) read(env, name string) (source, error) {
	if err := context.Cause(c.ctx); err != nil {
		return source{}, err
	}
	c.files++
	if c.files > maxFiles {
		return source{}, explained("more than the limit of %d files are read", maxFiles)
	}
	file, err := c.Roots.Open(env, name)
	if err != nil {
		return source{}, explained("%w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err == nil && len(data) > maxSize {
		err = errTooLarge
	}
	filePath := path.Clean(file.Name())
	if err != nil {
		return source{}, explained("%s: %w", filePath, err)
	}
	text := textfile.Decode(data)
	return source{name, filePath, text}, nil
}

// rendering turns one file into data for one host.
type rendering struct {
	printer
	host      *compilation
	env, name string // of the sls
	file      source
	defaults  *value.Dict
	// sources holds the file, and the templates that it loads.
	sources []source
	// copies holds the variables that it has read and may change; see ownCopy.
	copies map[string]any
}

type renderingKey struct{}

func renderingOf(ctx context.Context) *rendering {
	r, _ := ctx.Value(renderingKey{}).(*rendering)
	return r
}

// ordinaryID matches the ids that mean nothing to YAML wherever they stand.
var ordinaryID = regexp.MustCompile(`^\w[\w.-]*$`)

func (c *compilation) newRendering(env, name string, file source) *rendering {
	r := &rendering{host: c, env: env, name: name, file: file, sources: []source{file}}
	r.shielded = !ordinaryID.MatchString(c.id) || c.id == "include"
	if c.printed == nil {
		c.printed = map[string]map[string]int{}
	}
	if c.printed[file.path] == nil {
		c.printed[file.path] = map[string]int{}
	}
	r.printed = c.printed[file.path]
	return r
}

// inherit is for a file that is given variables by parent.
func (r *rendering) inherit(parent *rendering) {
	if parent.tainted {
		r.taint()
	}
}

func (r *rendering) render() (*value.Dict, error) {
	at := value.Position{File: r.file.path}
	names, text := sls.Pipeline(r.file.text, sls.Renderers(r.host.Settings))
	pipeline := pipelines.FindStringSubmatch(strings.Join(names, "|"))
	if pipeline == nil {
		const advice = "a pillar file has jinja if it wants, then yaml or json, and then gpg if it wants"
		at.Line = 1
		return nil, at.Errorf("%w", explained("the renderer #!%s is not supported; %s", strings.Join(names, "|"), advice))
	}
	usesJinja, isJSON, usesGPG := pipeline[1] != "", pipeline[2] == "json", pipeline[3] != ""
	var origin func(int) value.Position
	syntax := sls.Syntax(r.host.Settings, true)
	if usesJinja && (syntax.FindsCodeIn(text) || syntax.LineStatementPrefix+syntax.LineCommentPrefix != "") {
		rendered, err := r.runJinja(text, syntax)
		if err != nil {
			return nil, err
		}
		text, origin = rendered.Text, rendered.Origin
	}
	v, err := r.parseFile(text, isJSON, origin)
	if err == nil && usesGPG {
		v, err = sls.Decrypted(v, r.decrypt)
	}
	if err != nil {
		return nil, err
	}
	data, isDict := v.(*value.Dict)
	if !isDict && v != nil {
		return nil, at.Errorf("the file must hold keys and values, not a %s", value.TypeName(v))
	}
	return data, nil
}

// pipelines matches the renderers that keep the host's text apart from the operator's.
var pipelines = regexp.MustCompile(`^(jinja\|)?(yaml|json)(\|gpg)?$`)

// parseFile reads JSON that has slots as YAML, which is the only parser that can fill them safely.
func (r *rendering) parseFile(form string, isJSON bool, origin func(int) value.Position) (any, error) {
	hasSlots := strings.Contains(form, slotMark)
	if isJSON && !hasSlots && strings.TrimSpace(form) != "" {
		v, err := value.ParseJSON(form)
		if err != nil {
			return nil, value.Position{File: r.file.path}.Errorf("%w", err)
		}
		return v, nil
	}
	v, err := r.parse(form, r.file.path, origin)
	if err != nil && hasSlots {
		err = explained("%w (lines are counted after Jinja has run)", err)
	}
	return v, err
}

// decrypt refuses a message that the host may have supplied, which could be another host's secret.
func (r *rendering) decrypt(message, within string) (string, error) {
	c := r.host
	switch {
	case c.event != nil:
		return "", explained("the renderer gpg is for pillar, and not for reactions")
	case r.fromGrains[within] && c.heardSyntax() && !c.TargetByGrains:
		return "", explained("a PGP message may come from grains, with which a host could have another's secret decrypted: write it out in the file")
	}
	if text, known := c.secrets.get(message); known {
		return text, nil
	}
	text, err := sls.Decrypt(c.ctx, c.GPGKeyDir, message)
	if err == nil {
		c.secrets.put(message, text, len(message)+len(text))
	}
	return text, err
}

// parse reads a form as Salt's YAML. origin may be nil. It is not used with slots, which hide lines.
func (r *rendering) parse(form, file string, origin func(int) value.Position) (any, error) {
	if strings.Contains(form, slotMark) {
		return r.settle(form, file)
	}
	key := source{path: file, text: form}
	if v, found := r.host.documents.get(key); found {
		return v, nil
	}
	v, err := r.parseAs(yaml.Dialect{Scalar: yaml.SaltScalar, Origin: origin}, form, file)
	if err == nil {
		r.host.documents.put(key, v, len(form))
	}
	return v, err
}

func (r *rendering) parseWith(scalar func(text string, plain bool) any, text, file string) (any, error) {
	return r.parseAs(yaml.Dialect{Scalar: scalar}, text, file)
}

func (r *rendering) parseAs(dialect yaml.Dialect, text, file string) (any, error) {
	var repeated error
	dialect.Warn = func(warning string) { repeated = errors.New(strings.TrimSuffix(warning, "; using its last value")) }
	v, err := dialect.Parse(text, file)
	if err != nil {
		return nil, yamlError(err)
	}
	if repeated != nil {
		return nil, repeated
	}
	room := maxSize
	if err := measure(v, &room, 0); err != nil || r.spent > maxPrinted {
		return nil, value.Position{File: file}.Errorf("%w", cmp.Or(err, errTooLarge))
	}
	return v, nil
}
