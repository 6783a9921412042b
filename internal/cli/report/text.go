package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/protocol/event"
)

// color is the parameters of an SGR sequence. Where Ansible has a colour for
// something, it is the same one.
type color string

const (
	plain     color = ""
	bold      color = "1"
	faint     color = "2"
	red       color = "0;31"
	green     color = "0;32"
	yellow    color = "0;33"
	cyan      color = "0;36"
	gray      color = "1;30"
	brightRed color = "1;31"
	purple    color = "1;35"
)

// span is text in one colour.
type span struct {
	color color
	text  string
}

func colorOf(outcome event.Outcome) color {
	switch outcome {
	case event.OK:
		return green
	case event.Changed:
		return yellow
	case event.Skipped:
		return cyan
	case event.Failed:
		return red
	default:
		return brightRed
	}
}

// appendTo colours each line by itself, so that grep and pagers keep the colour.
func (s span) appendTo(out []byte, colored bool) []byte {
	text := printable.Text(s.text)
	if !colored || s.color == plain {
		return append(out, text...)
	}
	for line := range strings.Lines(text) {
		content, ended := strings.CutSuffix(line, "\n")
		if content != "" {
			out = append(out, "\x1b["+string(s.color)+"m"+content+"\x1b[0m"...)
		}
		if ended {
			out = append(out, '\n')
		}
	}
	return out
}

// ended returns text with a final newline, unless it is empty.
func ended(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func indent(text, prefix string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(prefix)
		}
		out.WriteString(line)
	}
	return out.String()
}

func padRight(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}

func countHosts(n int) string {
	if n == 1 {
		return "1 host"
	}
	return strconv.Itoa(n) + " hosts"
}

func formatDuration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.2fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
