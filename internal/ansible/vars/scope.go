package vars

import (
	"context"
	"iter"
	"slices"
	"sync"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
)

// Scope is the variables of one host at one task. It is a value.Mapping whose
// values are not yet evaluated. Making one costs the number of sources, not
// the number of variables.
type Scope struct {
	ctx     context.Context
	store   *Store
	host    *inventory.Host // nil for what does not depend on a host
	state   *hostState      // nil without a host
	play    *Play           // nil outside a play, and in hostvars
	frame   *playbook.Frame // nil in hostvars
	baseDir string

	// The sources, lowest precedence first, on either side of vars_files.
	low, high  []layer
	aboveFacts int // an index into low
	// overlays are above everything, the last highest: a loop's item, or the result that `until` looks at.
	overlays []layer
	// delegate does the task's work, and delegateName is how the task names it.
	delegate     *inventory.Host
	delegateName string
}

type layer struct {
	source string
	vars   *value.Dict
	// guard is set if vars can still change, and must be held to read it.
	guard *sync.RWMutex
}

func (l *layer) field(name string) (any, bool) {
	if l.guard != nil {
		l.guard.RLock()
		defer l.guard.RUnlock()
	}
	return l.vars.Field(name)
}

// Scope returns the variables that host has in frame. Any of the three may be nil.
func (s *Store) Scope(ctx context.Context, play *Play, frame *playbook.Frame, host *inventory.Host) (*Scope, error) {
	if play != nil {
		return s.scopeIn(ctx, play.Dir, play, frame, host)
	}
	return s.scopeIn(ctx, s.BaseDir, nil, frame, host)
}

func (s *Store) scopeIn(ctx context.Context, baseDir string, play *Play, frame *playbook.Frame, host *inventory.Host) (*Scope, error) {
	scope := &Scope{ctx: ctx, store: s, host: host, play: play, frame: frame, baseDir: baseDir, low: make([]layer, 0, 12), high: make([]layer, 0, 6)}
	var role *playbook.Role
	if frame != nil {
		role = frame.Role
	}
	var publicDefaults, publicVars *value.Dict
	if play != nil {
		play.mu.RLock()
		publicDefaults, publicVars = play.defaults, play.roleVars
		play.mu.RUnlock()
	}

	scope.low = add(scope.low, "role defaults", publicDefaults)
	scope.low = addRoleDefaults(scope.low, role)
	if host != nil {
		if err := scope.addHost(); err != nil {
			return nil, err
		}
	}
	scope.aboveFacts = len(scope.low)
	if play != nil {
		scope.low = add(add(scope.low, "play vars", play.PlayVars), "play vars_prompt", play.Prompted)
	}
	scope.high = add(scope.high, "role vars", publicVars)
	scope.high = addRoleVars(scope.high, role)
	scope.addTask(role)
	scope.high = add(scope.high, "extra vars", s.Extra...)
	if play != nil && len(play.VarsFiles) > 0 {
		return scope, scope.addVarsFiles()
	}
	return scope, nil
}

func add(layers []layer, source string, sets ...*value.Dict) []layer {
	for _, variables := range sets {
		if variables.Len() > 0 {
			layers = append(layers, layer{source: source, vars: variables})
		}
	}
	return layers
}

func addRoleDefaults(layers []layer, role *playbook.Role) []layer {
	if role == nil {
		return layers
	}
	for _, r := range append(role.AllDependencies(), role.Chain()...) {
		layers = add(layers, "role defaults", r.Defaults...)
	}
	return layers
}

func addRoleVars(layers []layer, role *playbook.Role) []layer {
	if role == nil {
		return layers
	}
	for _, parent := range role.Parent.Chain() {
		layers = add(add(layers, "role vars", parent.Vars...), "role entry vars", parent.EntryVars)
	}
	for _, dependency := range role.AllDependencies() {
		layers = add(layers, "role vars", dependency.Vars...)
	}
	return add(add(layers, "role vars", role.Vars...), "role entry vars", role.EntryVars)
}

func (s *Scope) addHost() error {
	layers, err := s.store.Inventory.Layers(s.host, s.varsRoots())
	for _, l := range layers {
		s.low = add(s.low, l.Source, l.Vars)
	}
	s.state = s.store.state(s.host.Name)
	s.state.mu.RLock()
	defer s.state.mu.RUnlock()
	if s.store.Config.InjectFactsAsVars {
		s.low = add(s.low, "facts", s.state.facts)
	}
	s.low = add(s.low, "facts", s.state.namespaced)
	return err
}

// varsRoots returns the folders whose group_vars and host_vars count, besides the inventory's.
func (s *Scope) varsRoots() []string {
	roots := []string{s.BaseDir()}
	switch s.store.Config.PlaybookVarsRoot {
	case "all":
		return append(roots, slices.DeleteFunc(s.SearchPath(), func(dir string) bool { return dir == s.BaseDir() })...)
	case "bottom":
		return append(roots, s.SearchPath()[0])
	}
	return roots
}

func (s *Scope) addTask(role *playbook.Role) {
	if s.frame != nil {
		s.high = add(s.high, "block or task vars", s.frame.Vars...)
	}
	if s.state != nil {
		s.high = append(s.high, layer{"include_vars", s.state.included, &s.state.mu}, layer{"set_fact or register", s.state.set, &s.state.mu})
	}
	for _, r := range role.Chain() {
		s.high = add(s.high, "role params", r.Params)
	}
	if s.frame != nil {
		s.high = add(s.high, "include params", s.frame.Params...)
	}
}

// Later is a lazy value for With. It is called when the variable is read.
type Later func() any

// With returns the scope with more variables on top. It does not copy them.
func (s *Scope) With(variables *value.Dict) *Scope {
	over := *s
	over.overlays = append(slices.Clip(s.overlays), layer{vars: variables})
	return &over
}

// WithContext returns the scope with another context for its templates.
func (s *Scope) WithContext(ctx context.Context) *Scope {
	other := *s
	other.ctx = ctx
	return &other
}

func (s *Scope) overlaid(name string) (any, bool) {
	for _, l := range slices.Backward(s.overlays) {
		if v, found := l.vars.Field(name); found {
			return v, true
		}
	}
	return nil, false
}

// For returns the scope of the same task for another host.
func (s *Scope) For(host *inventory.Host) (*Scope, error) {
	other, err := s.store.Scope(s.ctx, s.play, s.frame, host)
	if err != nil {
		return nil, err
	}
	other.overlays = s.overlays
	return other, nil
}

// DelegatedTo returns the scope of a task whose work another host does.
func (s *Scope) DelegatedTo(name string, host *inventory.Host) *Scope {
	delegated := *s
	delegated.delegateName, delegated.delegate = name, host
	return &delegated
}

// Evaluator returns a fresh evaluator over the scope.
func (s *Scope) Evaluator() *templating.Evaluator { return s.store.Engine.For(s.ctx, s) }

// BaseDir returns the playbook's folder.
func (s *Scope) BaseDir() string { return s.baseDir }

// Lookup implements value.Mapping.
func (s *Scope) Lookup(name string) (any, bool, error) {
	if v, found := s.overlaid(name); found {
		if later, isLater := v.(Later); isLater {
			v = later()
		}
		return v, true, nil
	}
	if v, found := s.magic(name); found {
		return v, true, nil
	}
	if v, found := s.defined(name); found {
		return v, true, nil
	}
	if s.delegate != nil {
		return s.ofDelegate(name)
	}
	v, found := s.fallback(name)
	return v, found, nil
}

// Defines reports whether some source sets name, leaving aside what Drover
// itself fills in.
func (s *Scope) Defines(name string) bool {
	_, found := s.defined(name)
	_, isOverlaid := s.overlaid(name)
	return found || isOverlaid
}

func (s *Scope) defined(name string) (result any, found bool) {
	merging := s.store.merging()
	for l := range s.layers() {
		v, ok := l.field(name)
		switch {
		case !ok:
		case !merging:
			return v, true
		case !found:
			result, found = v, true
		default:
			result = value.Merged(v, result)
		}
	}
	return result, found
}

// layers yields the sources, highest precedence first.
func (s *Scope) layers() iter.Seq[*layer] {
	return func(yield func(*layer) bool) {
		for _, layers := range [2][]layer{s.high, s.low} {
			for i := len(layers) - 1; i >= 0; i-- {
				if !yield(&layers[i]) {
					return
				}
			}
		}
	}
}

// Names implements value.Mapping.
func (s *Scope) Names() []string {
	var names []string
	seen := map[string]bool{}
	note := func(name string) {
		if !seen[name] {
			seen[name] = true
			names = append(names, name)
		}
	}
	for _, l := range slices.Concat(s.low, s.high, s.overlays, []layer{{vars: s.store.Run}, {vars: s.playMagic()}}) {
		if l.guard != nil {
			l.guard.RLock()
		}
		for name := range l.vars.Fields() {
			note(name)
		}
		if l.guard != nil {
			l.guard.RUnlock()
		}
	}
	for _, name := range magicNames() {
		if _, found := s.magic(name); found {
			note(name)
		}
	}
	return names
}
