package report

import (
	"cmp"
	"encoding/xml"
	"io"

	"example.com/drover/internal/lang/printable"
	"example.com/drover/internal/protocol/event"
)

type junitSuites struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Host    string       `xml:"classname,attr"`
	Name    string       `xml:"name,attr"`
	File    string       `xml:"file,attr,omitempty"`
	Line    int          `xml:"line,attr,omitempty"`
	Seconds float64      `xml:"time,attr"`
	Failure *junitDetail `xml:"failure"`
	Error   *junitDetail `xml:"error"`
	Skipped *junitDetail `xml:"skipped"`
}

type junitDetail struct {
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type junit struct {
	history
	out io.WriteCloser
}

// JUnit writes a suite for each play and a case for each task on each host, and
// closes out. A host that gave no answer is an error; an ignored failure passes.
func JUnit(out io.WriteCloser) Report { return &junit{out: out} }

func (j *junit) Close() error {
	j.sort()
	var all junitSuites
	for _, play := range j.Plays {
		suite := junitSuite{Name: cmp.Or(play.Name, "drover")}
		for _, task := range play.Tasks {
			for _, host := range task.Hosts {
				suite.add(task.Task, host)
			}
		}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(j.out, xml.Header+string(text)+"\n")
	}
	return cmp.Or(err, j.out.Close())
}

func (s *junitSuite) add(task taskRecord, host hostRecord) {
	c := junitCase{Host: host.Host, Name: task.Name, File: task.File, Line: task.Line, Seconds: host.Seconds}
	detail := func() *junitDetail {
		return &junitDetail{printable.Text(field(host.Result, "msg")), ansibleJSON(host.Result, false)}
	}
	switch outcome := event.Outcome(host.Outcome); {
	case outcome == event.Skipped:
		c.Skipped = &junitDetail{Message: field(host.Result, "skip_reason")}
		s.Skipped++
	case outcome == event.Failed && !host.Ignored:
		c.Failure = detail()
		s.Failures++
	case outcome.Lost() && !host.Ignored:
		c.Error = detail()
		s.Errors++
	}
	s.Tests++
	s.Cases = append(s.Cases, c)
}
