//go:build linux

package limits

import (
	"strconv"
	"strings"
	"testing"
)

func template(text string) attempt {
	return attempt{
		args:  []string{"run", "localhost", "-m", "debug", "-a", "msg={{ v | type_debug }}", "-e", "@v.json"},
		files: files{"v.json": `{"v": ` + strconv.Quote(text) + `}`},
	}
}

func expression(text string) attempt { return template("{{ " + text + " }}") }

func (a attempt) beside(name, text string) attempt {
	a.files[name] = text
	return a
}

func TestTemplates(t *testing.T) {
	const text, items, value = "128 MiB", "4194304", "512 MiB"
	refusals{
		"repeated text":  {expression("'a' * (2 ** 27 + 1)"), text},
		"output":         {template("{% set a = 'a' * 2 ** 20 %}{% for i in range(129) %}{{ a }}{% endfor %}").within(1024), text},
		"doubled text":   {template("{% set a = 'a' %}" + strings.Repeat("{% set a = a ~ a %}", 28)).within(512), text},
		"replace":        {expression("('a' * 2 ** 14) | replace('a', 'b' * 2 ** 14)"), text},
		"regex_replace":  {expression("('a' * 2 ** 16) | regex_replace('a', 'b' * 2 ** 16)").within(1024), text},
		"translate":      {expression("('a' * 2 ** 16).translate({97: 'b' * 2 ** 16})"), text},
		"wordwrap":       {expression("('a ' * 2 ** 16) | wordwrap(1, wrapstring='b' * 2 ** 16)"), text},
		"comment":        {expression("('a\n' * 2 ** 16) | comment(decoration='b' * 2 ** 16)"), text},
		"to_json":        {expression("range(2 ** 16) | to_json(separators=['b' * 2 ** 16, ':'])").within(1024), text},
		"tojson":         {expression("[[[1]]] | tojson(2 ** 32)"), "1000"},
		"strftime":       {expression("('%1000Y' * 2 ** 21) | strftime"), "64 KiB"},
		"urlize":         {expression("('www.a.org ' * 2 ** 16) | urlize(target='b' * 2 ** 16)").within(1024), text},
		"chained filter": {expression("('a' * 2 ** 26)" + strings.Repeat(" | b64encode", 30)).within(1024), text},
		"joining query":  {expression(`'a' | json_query("join('', [@, @]) | " * 60 ~ '@')`).within(768), text},
		"format":         {expression("('{0}' * 2 ** 16).format('b' * 2 ** 16)").within(1024), text},

		"range":             {expression("range(2 ** 22 + 1)"), items},
		"doubled list":      {template("{% set a = [1] %}" + strings.Repeat("{% set a = a + a %}", 23)).within(512), items},
		"extend":            {template("{% set a = [1] %}" + strings.Repeat("{{ a.extend(a) }}", 30)).within(768), items},
		"characters":        {expression("('a' * 2 ** 26) | list"), items},
		"split":             {expression("(',' * 2 ** 26).split(',')"), items},
		"words":             {expression("('a ' * 2 ** 25) | split"), items},
		"lines":             {expression("('\n' * 2 ** 26).splitlines()"), items},
		"findall":           {expression("('a' * (2 ** 22 + 1)) | regex_findall('a')").within(1024), items},
		"zip":               {expression("range(2 ** 16) | zip_longest(*([[]] * 2 ** 16))"), items},
		"text to wrap":      {expression("('a ' * 2 ** 25) | wordwrap(1)"), items},
		"text to translate": {expression("('a' * 2 ** 26).translate({})"), items},
		"product":           {expression("range(2049) | product(range(2049))"), items},
		"permutations":      {expression("range(99) | permutations"), items},
		"batch":             {expression("[1] | batch(2 ** 40, 0)"), items},
		"sequence":          {expression("query('sequence', '0-4194304')"), items},
		"nested":            {expression("query('nested', range(2049), range(2049))"), items},

		"doubled value":  {template("{% set a = [] %}" + strings.Repeat("{% set a = [a, a] %}", 60) + "{{ a | string }}"), value},
		"doubled key":    {template("{% set a = () %}" + strings.Repeat("{% set a = (a, a) %}", 60) + "{{ {a: 1} }}"), value},
		"doubling query": {expression("('a' * 2 ** 20) | json_query('[@, @] | ' * 60 ~ 'to_string(@)')"), value},
		"long keys":      {expression("([{'a' * 2 ** 20: 1}] * 2 ** 20) | string"), value},
		"long bytes":     {expression("([('a' * 2 ** 20).encode()] * 2 ** 20) | string"), value},
		"long integers":  {expression("([2 ** 14000] * 2 ** 20) | string"), value},
		"map":            {expression("range(2 ** 20) | map('center', 2 ** 24) | list").within(1280), value},
		"from_json":      {expression("('[' ~ '0,' * 8000000 ~ '0]') | from_json").within(768), "8000000"},
		"from_yaml":      {expression("('- 0\n' * 2000001) | from_yaml"), "2000000"},
		"power":          {expression("2 ** 65537"), "65536"},
		"squaring":       {template("{% set a = 3 %}" + strings.Repeat("{% set a = a * a %}", 40)), "65536"},
		"digits":         {expression(strings.Repeat("9", 1<<20)), "4300"},
		"brackets":       {expression(nested(1<<18, "(", "1", ")")), "1000"},
		"signs":          {expression(strings.Repeat("-", 1<<18) + "1"), "1000"},
		"filters":        {expression("1" + strings.Repeat("|int", 1<<16)), "1000"},
		"tags":           {template(strings.Repeat("{% if 1 %}", 1<<16)), "1000"},
		"macro":          {template("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}"), "250"},
		"deep macro":     {template("{% macro m() %}{{ m()" + strings.Repeat("|int", 900) + " }}{% endmacro %}{{ m() }}").within(512), "250"},
		"include":        {expression("lookup('template', 't')").beside("t", "{% include 't' %}"), "250"},
		"lookup":         {expression("lookup('template', 't')").beside("t", "{{ lookup('template', 't') }}"), "250"},
		"regex groups":   {expression("'a' is match('(' * 201 ~ ')' * 201)"), "200"},
		"regex size":     {expression("'a' is match('(a|b)' * 2 ** 22)"), "1 MiB"},
		"password":       {expression("('a' * 4097) | password_hash"), "4096"},
		"new password":   {expression("lookup('password', 'p length=65537')"), "65536"},
		"ini":            {expression("lookup('ini', 'a', section='s', file='f.ini')").beside("f.ini", "[s]\na=%(a)s%(a)s"), "10 levels"},
		"indent":         {expression("[1] | to_json(indent=1001)"), "1000"},
		"comment counts": {expression("'a' | comment(prefix_count=10001)"), "10000"},
		"query":          {expression("1 | json_query('a' * 65537)"), "65536"},
		"query nesting":  {expression("1 | json_query('(' * 65536)").within(512), "not valid"},
	}.check(t)
}
