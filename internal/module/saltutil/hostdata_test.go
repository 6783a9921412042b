package saltutil

import (
	"fmt"
	"sync"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
)

func parse(t *testing.T, text string) *value.Dict {
	v, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return v.(*value.Dict)
}

func newAgent(t *testing.T) *moduletest.Agent {
	return &moduletest.Agent{
		Settings: parse(t, `{"id": "web1", "app": {"port": 1}, "test.foo": "bar"}`),
		Facts:    parse(t, `{"id": "web1", "os": "Ubuntu", "os_family": "Debian", "roles": ["web"], "dc": {"name": "AMS-1", "row": 7}, "nothing": null}`),
		Cached:   parse(t, `{"os": "secret", "app": {"port": 2, "tls": true}, "users": ["bob"]}`),
		Pillars:  map[string]*value.Dict{"": parse(t, `{"a": {"b": [1, "x"]}, "c": 2}`), "dev": parse(t, `{"d": 1}`)},
	}
}

func TestReading(t *testing.T) {
	moduletest.Steps(t, Modules(), module.Call{Agent: newAgent(t)}, []moduletest.Step{
		{"grains.item|os|dc:name|nosuch", `{'os': 'Ubuntu', 'dc:name': 'AMS-1', 'nosuch': ''}`},
		{"grains.get|nothing", `None`},
		{"grains.get|nosuch", `''`},
		{"grains.get|nosuch|None", `None`},
		{"grains.get|roles/0|delimiter=/", `'web'`},
		{"grains.ls", `['dc', 'id', 'nothing', 'os', 'os_family', 'roles']`},
		{"grains.has_value|dc:row", `True`},
		{"grains.has_value|nothing", `False`},
		{"grains.equals|dc:row|'7'", `True`},
		{"grains.equals|os|Debian", `False`},
		{"grains.filter_by|{Deb*: {a: 1}, all: {b: 2}}|base=all|merge={c: 3}", `{'b': 2, 'a': 1, 'c': 3}`},
		{"grains.filter_by|{db: 1, default: 2}|roles", `2`},
		{"pillar.items", `{'a': {'b': [1, 'x']}, 'c': 2}`},
		{"pillar.items|pillarenv=dev|pillar={e: 2}", `{'d': 1, 'e': 2}`},
		{"pillar.items|pillarenv=nosuch", `failed: does not exist`},
		{"pillar.data|c", `{'c': 2}`},
		{"pillar.ls", `['a', 'c']`},
		{"pillar.obfuscate", `{'a': {'b': ['<int>', '<str>']}, 'c': '<int>'}`},
		{"pillar.item|app:port", `{'app:port': 2}`},
		{"pillar.get|app|{x: 0, port: 0}|True", `{'x': 0, 'port': 2, 'tls': True}`},
		{"pillar.get|users|[al]|merge=True", `['al', 'bob']`},
		{"pillar.keys|app", `['port', 'tls']`},
		{"pillar.keys|users", `failed: is not a dict`},
		{"pillar.keys|nosuch", `failed: not found`},
		{"pillar.raw|users", `['bob']`},
		{"pillar.raw|nosuch", `{}`},
		{"config.get|app", `{'port': 1}`},
		{"config.get|app:tls", `True`},
		{"config.get|app|merge=recurse", `{'port': 1, 'tls': True}`},
		{"config.get|os", `'Ubuntu'`},
		{"config.get|nosuch|5", `5`},
		{"config.option|os|omit_grains=True", `'secret'`},
		{"test.conf_test", `'bar'`},
	})
}

func TestWriting(t *testing.T) {
	agent := newAgent(t)
	shared, before := agent.Facts, value.Repr(agent.Facts)
	moduletest.Steps(t, dataFunctions(), module.Call{Agent: agent, Check: true}, []moduletest.Step{
		{"grains.setval|v|1", `changed {'v': 1}`},
		{"grains.get|v", `''`},
	})
	moduletest.Steps(t, dataFunctions(), module.Call{Agent: agent}, []moduletest.Step{
		{"grains.setval|v|1.10", `changed {'v': '1.10'}`},
		{"grains.setval|v|1.10", `{'v': '1.10'}`},
		{"grains.setvals|{v: null, w: 1}|True", `changed {'v': None, 'w': 1}`},
		{"grains.setval|id|db1", `failed: cannot be changed`},
		{"grains.set|dc:row|8", `changed {'comment': '', 'changes': {'dc': {'name': 'AMS-1', 'row': 8}}, 'result': True}`},
		{"grains.set|dc:row|8", `{'comment': 'Grain is already set', 'changes': {}, 'result': True}`},
		{"grains.set|dc|x", `failed: exists but is a dict or a list`},
		{"grains.set|w|[1]", `failed: the given value is a dict or a list`},
		{"grains.set|w:x|1", `failed: not a dict`},
		{"grains.set|w:x|1|force=True", `changed {'comment': '', 'changes': {'w': {'x': 1}}, 'result': True}`},
		{"grains.append|roles|db", `changed {'roles': ['web', 'db']}`},
		{"grains.append|roles|db", `'The val db was already in the list roles'`},
		{"grains.append|w:x|2", `failed: not a valid list`},
		{"grains.append|w:x|[2, 3]|True", `changed {'w': {'x': [1, 2, 3]}}`},
		{"grains.remove|roles|web", `changed {'roles': ['db']}`},
		{"grains.remove|roles|web", `'The val web was not in the list roles'`},
		{"grains.delval|os", `changed {'comment': '', 'changes': {'os': None}, 'result': True}`},
		{"grains.delkey|dc:row", `changed {'comment': '', 'changes': {'dc': {'name': 'AMS-1'}}, 'result': True}`},
		{"grains.delkey|w", `failed: force=True`},
		{"grains.delkey|w|True", `changed {'comment': '', 'changes': {'w': None}, 'result': True}`},
		{"grains.items", `{'id': 'web1', 'os': None, 'os_family': 'Debian', 'roles': ['db'], 'dc': {'name': 'AMS-1'}, 'nothing': None}`},
	})
	if value.Repr(shared) != before {
		t.Errorf("the agent's own dict was changed to %s", value.Repr(shared))
	}
}

func TestAppendsAtOnceAreAllKept(t *testing.T) {
	agent := newAgent(t)
	var jobs sync.WaitGroup
	for i := range 20 {
		jobs.Go(func() {
			moduletest.Function(t, dataFunctions(), &module.Call{Agent: agent}, "grains.append", "n", fmt.Sprint(i))
		})
	}
	jobs.Wait()
	if items, _ := value.Items(agent.Facts.Get("n")); len(items) != 20 {
		t.Errorf("kept only %v", items)
	}
}

func TestWithoutAnAgent(t *testing.T) {
	moduletest.Steps(t, dataFunctions(), module.Call{}, []moduletest.Step{
		{"grains.get|saltversioninfo", `[3006, 0]`},
		{"config.get|saltversioninfo:0", `3006`},
		{"config.get|nosuch", `''`},
		{"grains.setval|a|b", `failed: needs the host's agent`},
		{"pillar.items", `failed: needs the host's agent`},
		{"pillar.get|a", `failed: needs the host's agent`},
	})
}

func TestOnlyGrainsReachTheHistory(t *testing.T) {
	for _, m := range dataFunctions() {
		if isGrains := m.Name[:7] == "grains." || m.Name == "dnsutil.serial"; m.Private == isGrains {
			t.Errorf("%s: Private is %v", m.Name, m.Private)
		}
	}
}
