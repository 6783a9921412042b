package pillar

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/sls"
)

// reference is an sls name, or a glob of them, in a top file or an include list.
type reference struct {
	env, name string
	at        value.Position
	optional  bool
	order     int64
	// key is where an included file's data goes, as a:b:c.
	key string
	// defaults are variables for an included file.
	defaults *value.Dict
}

// inclusion follows the includes below one name in a top file.
type inclusion struct {
	// seen makes each file count once, which also ends loops.
	seen map[string]bool
	open []string
}

// load returns the data of the files that ref names. parent includes them, or is nil.
func (c *compilation) load(ref reference, parent *rendering, in *inclusion) (*value.Dict, error) {
	names, err := c.expand(ref)
	if err != nil {
		return nil, ref.at.Errorf("%w", err)
	}
	var all *value.Dict
	for _, name := range names {
		use := name + "\x00" + ref.key + "\x00" + value.Repr(ref.defaults)
		if in.seen[use] || slices.Contains(in.open, name) {
			continue
		}
		in.seen[use] = true
		file, err := c.find(ref.env, name)
		if ref.optional && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, ref.at.Errorf("%w", err)
		}
		r := c.newRendering(ref.env, name, file)
		if r.defaults = ref.defaults; r.defaults.Len() > 0 {
			r.inherit(parent)
		}
		data, err := r.withIncludes(in)
		if err != nil {
			return nil, err
		}
		all = merged(all, data)
	}
	if ref.key != "" && all.Len() > 0 {
		for _, key := range slices.Backward(strings.Split(ref.key, ":")) {
			all = value.DictOf(key, all)
		}
	}
	return all, nil
}

// expand returns the names that a glob stands for, and any other name as it is.
func (c *compilation) expand(ref reference) ([]string, error) {
	if !sls.IsGlob(ref.name) {
		return []string{ref.name}, nil
	}
	names, err := sls.Expand(ref.name, func(dir string) ([]string, error) {
		files, err := c.Roots.Walk(ref.env, dir)
		for i, file := range files {
			files[i] = path.Join(dir, file)
		}
		return files, err
	})
	if err == nil && len(names) == 0 && !ref.optional {
		return nil, explained("no sls in the environment %s matches %q", ref.env, ref.name)
	}
	return names, err
}

func (c *compilation) find(env, name string) (source, error) {
	paths := sls.Paths(name)
	file, err := c.read(env, paths[0])
	if errors.Is(err, fs.ErrNotExist) {
		file, err = c.read(env, paths[1])
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = explained("the sls %q is not in the environment %s, as %q or %q: %w", name, env, paths[0], paths[1], fs.ErrNotExist)
	}
	return file, err
}

// withIncludes renders the file and lays its data over that of those it includes.
func (r *rendering) withIncludes(in *inclusion) (*value.Dict, error) {
	own, err := r.render()
	if err != nil {
		return nil, err
	}
	r.host.tainted = r.host.tainted || r.tainted
	if !own.Has("include") {
		return own, nil
	}
	at := own.PositionOf("include")
	entries, isList := value.Items(own.Get("include"))
	switch {
	case r.fromGrains["include"]:
		return nil, at.Errorf("the key include must be written out: here it may come from a grain")
	case !isList && own.Get("include") != nil:
		return nil, at.Errorf("include must be a list of sls names")
	case len(in.open) >= maxIncludeDepth:
		return nil, at.Errorf("includes are nested more than the limit of %d deep", maxIncludeDepth)
	}
	in.open = append(in.open, r.name)
	defer func() { in.open = in.open[:len(in.open)-1] }()
	var included *value.Dict
	for _, entry := range entries {
		ref, err := r.readInclude(entry)
		if err != nil {
			return nil, at.Errorf("%w", err)
		}
		ref.at = at
		data, err := r.host.load(ref, r, in)
		if err != nil {
			return nil, err
		}
		included = merged(included, data)
	}
	own = own.Clone()
	own.Delete("include")
	return merged(included, own), nil
}

// readInclude reads `name` or `name: {key: ..., defaults: ...}`.
func (r *rendering) readInclude(entry any) (reference, error) {
	ref := reference{env: r.env}
	if d, isDict := entry.(*value.Dict); isDict {
		if d.Len() != 1 {
			return ref, errors.New("each include is one sls name; indent key and defaults further than the name")
		}
		entry = d.Keys()[0]
		body, _ := d.Lookup(entry)
		options, isDict := body.(*value.Dict)
		if !isDict && body != nil {
			return ref, errors.New("an include's name can be followed only by key and defaults")
		}
		for option, v := range options.Fields() {
			switch defaults, isDict := v.(*value.Dict); {
			case v == nil:
			case option == "key":
				if ref.key = value.Str(v); strings.Count(ref.key, ":") > value.MaxDepth {
					return ref, errTooDeep
				}
			case option == "defaults" && isDict:
				ref.defaults = defaults
			default:
				return ref, explained("an include takes key and a dict of defaults, not this %q", option)
			}
		}
	}
	name := value.Str(entry)
	if r.fromGrains[name] && !r.host.TargetByGrains {
		return ref, byGrains("the name of an included sls may come from grains")
	}
	var err error
	ref.name, err = sls.Included(name, r.file.name)
	return ref, err
}
