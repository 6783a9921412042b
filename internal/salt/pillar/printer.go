package pillar

import (
	"regexp"
	"strconv"
	"strings"
	"unsafe"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// A slot is written as slotMark, its number and slotEnd: one word to YAML.
const (
	slotMark = "DroverSlot7Qx"
	slotEnd  = "Z"
)

// maxPrinted bounds all that one file prints, where macros count at each level.
const maxPrinted = 4 * maxSize

// printer keeps apart what a file has written out and what it prints. Until the
// file reads a grain there is no need. From then on any value may derive from one,
// so each is held back in a slot, and the form that results has only a word that
// names the slot. settle.go turns the form into data.
type printer struct {
	// shielded says that values are held back, and tainted that grains are why.
	shielded, tainted bool

	slots   []slot
	numbers map[slotKey]int
	// forms says what to print for strings whose making we saw, such as a macro's
	// output, which is the operator's text around slots. They are told by their
	// address, because a grain could equal one.
	forms map[address]string
	// fromGrains holds the scalars that tainted slots went into.
	fromGrains map[string]bool
	// whole holds the identities of the parsed values that are one slot and nothing else.
	whole map[any]bool
	// holdsSyntax is set once a slot has text that is not ordinary.
	holdsSyntax bool
	// printed counts how often each text has been held back.
	printed map[string]int
	spent   int
}

type slot struct {
	slotKey
	// data replaces a plain scalar that is this slot alone, if isData.
	data any
}

type slotKey struct {
	text            string
	isData, tainted bool
}

type address struct {
	start  *byte
	length int
}

func addressOf(text string) address {
	return address{unsafe.StringData(text), len(text)} //nolint:gosec // compared, never followed
}

func (p *printer) taint() { p.shielded, p.tainted = true, true }

// Print implements jinja.Printer.
func (p *printer) Print(v any) (string, error) {
	text := value.Str(v)
	p.spent += len(text)
	if p.spent > maxPrinted {
		return "", errTooLarge
	}
	switch v := v.(type) {
	case string:
		return p.form(v), nil
	case *value.Dict, *value.List, nil: // Salt prints None, which YAML takes for text
		return p.holdData(text, noneAsText(v)), nil
	}
	return p.hold(slot{slotKey: slotKey{text: text}}), nil
}

func noneAsText(v any) any {
	if v == nil {
		return "None"
	}
	return v
}

// Captured implements jinja.Printer. The template gets the real text to compute with.
func (p *printer) Captured(form string) (string, error) {
	text, _ := p.fill(form)
	p.spent += len(form)
	if p.spent > maxPrinted {
		return "", errTooLarge
	}
	return p.printedAs(text, form), nil
}

// printedAs returns a copy of text that is printed as form.
func (p *printer) printedAs(text, form string) string {
	if text == "" {
		return text
	}
	if p.forms == nil {
		p.forms = map[address]string{}
	}
	text = strings.Clone(text)
	p.forms[addressOf(text)] = form
	return text
}

// form returns what printing text writes.
func (p *printer) form(text string) string {
	if form, known := p.forms[addressOf(text)]; known {
		return form
	}
	return p.hold(slot{slotKey: slotKey{text: text}})
}

// holdData is hold for text that is the YAML for data.
func (p *printer) holdData(text string, data any) string {
	return p.hold(slot{slotKey{text: text, isData: true}, data})
}

func (p *printer) hold(s slot) string {
	if !p.shielded || s.text == "" {
		return s.text
	}
	s.tainted = p.tainted
	p.printed[s.text]++
	// Equal values share a word, so that an anchor and its alias can be printed.
	number, known := p.numbers[s.slotKey]
	if !known {
		if p.numbers == nil {
			p.numbers = map[slotKey]int{}
		}
		number = len(p.slots)
		p.numbers[s.slotKey] = number
		p.slots = append(p.slots, s)
		p.holdsSyntax = p.holdsSyntax || !isOrdinary(s.text)
	}
	return slotMark + strconv.Itoa(number) + slotEnd
}

// cutSlot reads the number and end of a slot's word from the start of text.
func (p *printer) cutSlot(text string) (_ *slot, rest string) {
	digits, rest, ended := strings.Cut(text, slotEnd)
	number, err := strconv.Atoi(digits)
	if !ended || err != nil || number < 0 || number >= len(p.slots) {
		return nil, text
	}
	return &p.slots[number], rest
}

// replaceSlots puts what replace returns in place of each slot's word. What it puts in is not read again.
func (p *printer) replaceSlots(form string, replace func(s *slot, word string) string) string {
	if !strings.Contains(form, slotMark) {
		return form
	}
	var out strings.Builder
	for p.spent <= maxPrinted {
		before, after, found := strings.Cut(form, slotMark)
		out.WriteString(before)
		if !found {
			break
		}
		var s *slot
		s, form = p.cutSlot(after)
		text := slotMark + after[:len(after)-len(form)]
		if s != nil {
			text = replace(s, text)
		}
		out.WriteString(text)
		p.spent += len(text)
	}
	return out.String()
}

// fill puts the slots' text in place of their words.
func (p *printer) fill(form string) (text string, tainted bool) {
	text = p.replaceSlots(form, func(s *slot, _ string) string {
		tainted = tainted || s.tainted
		return s.text
	})
	return text, tainted
}

// hidesSyntax matches a comment or a quotation with punctuation in it, which may be the operator's: grains
// that are joined with other items could drop those, or make one text of them.
var hidesSyntax = regexp.MustCompile(`(?:^|[\s\x{85}\x{2028}\x{2029}])(?:#.*|["'](?s:.*))(?:,|: )`)

// scalar returns the value of one of a form's scalars.
func (p *printer) scalar(form string, plain bool) any {
	text, tainted := p.fill(form)
	v := yaml.SaltScalar(text, plain)
	if s := p.onlySlot(form); s != nil {
		if plain && s.isData {
			v = s.data
		}
		// An alias would read another value of the file.
		if identity := identityOf(v); identity != nil && !strings.Contains(text, "*") && (s.isData || !hidesSyntax.MatchString(text)) {
			if p.whole == nil {
				p.whole = map[any]bool{}
			}
			p.whole[identity] = true
		}
	}
	if tainted {
		p.noteFromGrains(v)
	}
	return v
}

// onlySlot returns nil unless form is one slot and nothing else.
func (p *printer) onlySlot(form string) *slot {
	after, found := strings.CutPrefix(form, slotMark)
	if s, rest := p.cutSlot(after); found && rest == "" {
		return s
	}
	return nil
}

// identityOf tells a text, list or dict from every other, equal or not. It is nil for anything else.
func identityOf(v any) any {
	switch v := v.(type) {
	case string:
		if v != "" {
			return addressOf(v)
		}
	case *value.List, *value.Dict:
		return v
	}
	return nil
}

func (p *printer) wasPrintedWhole(v any) bool { return p.whole[identityOf(v)] }

func (p *printer) noteFromGrains(v any) {
	if p.fromGrains == nil {
		p.fromGrains = map[string]bool{}
	}
	switch v := v.(type) {
	case *value.Dict:
		for key, entry := range v.All() {
			p.noteFromGrains(key)
			p.noteFromGrains(entry)
		}
	case *value.List:
		for _, item := range v.Items {
			p.noteFromGrains(item)
		}
	default:
		p.fromGrains[value.Str(v)] = true
	}
}
