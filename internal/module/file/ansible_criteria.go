package file

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/file/managed"
)

// maxSearched bounds a line, or a whole file, that is matched against contains.
const maxSearched = 256 << 20

type criteriaArgs struct {
	Patterns  []string `arg:"patterns" alias:"pattern" doc:"Keep only names that match one of these."`
	Excludes  []string `arg:"excludes" alias:"exclude" doc:"Drop names that match one of these."`
	UseRegex  bool     `arg:"use_regex" doc:"Read patterns and excludes as regular expressions, not globs."`
	Hidden    bool     `arg:"hidden" doc:"Keep names that begin with a dot."`
	FileType  string   `arg:"file_type" choices:"any,directory,file,link" default:"file" doc:"The kind of file to keep."`
	Age       *string  `arg:"age" doc:"The least age, such as 2w, 1d, 3h, 5m or 30; the greatest if negative."`
	AgeStamp  string   `arg:"age_stamp" choices:"atime,ctime,mtime" default:"mtime" doc:"The time that age is counted from."`
	Size      *string  `arg:"size" doc:"The least size, such as 1t, 2g, 10m, 4k or 100; the greatest if negative."`
	Mode      any      `arg:"mode" doc:"The permissions to look for, as octal or symbolic text."`
	ExactMode bool     `arg:"exact_mode" default:"true" doc:"Want exactly that mode, rather than any of its bits."`
	Contains  string   `arg:"contains" doc:"A regular expression that must match at the start of a line of the file."`
	WholeFile bool     `arg:"read_whole_file" doc:"Look for contains anywhere in the file, across lines."`
	Encoding  string   `arg:"encoding" doc:"The encoding of the files that contains is matched against."`
}

// criteria decide which files find keeps.
type criteria struct {
	*criteriaArgs
	now       time.Time
	age, size int64
	mode      uint32
	contains  *pyre.Regexp
	charset   encoding.Encoding
}

func (a *criteriaArgs) compile() (c *criteria, err error) {
	c = &criteria{criteriaArgs: a, now: time.Now()}
	var ok bool
	c.age, ok = quantity(a.Age, "smhdw", 1, 60, 3600, 86400, 7*86400)
	if !ok {
		return nil, fmt.Errorf("failed to process age: %q is not a whole number followed by s, m, h, d or w", *a.Age)
	}
	c.size, ok = quantity(a.Size, "bkmgt", 1, 1<<10, 1<<20, 1<<30, 1<<40)
	if !ok {
		return nil, fmt.Errorf("failed to process size: %q is not a whole number followed by b, k, m, g or t", *a.Size)
	}
	if a.Mode != nil {
		if _, isText := a.Mode.(string); !isText {
			return nil, fmt.Errorf("argument 'mode' is not a string and conversion is not allowed, value is of type %s", value.TypeName(a.Mode))
		}
		c.mode, err = managed.ParseMode(a.Mode, 0, false)
		if err != nil {
			return nil, err
		}
	}
	if a.Contains != "" && a.FileType == "file" {
		c.contains, err = pyre.Compile(a.Contains, 0)
		if err != nil {
			return nil, fmt.Errorf("contains: %w", err)
		}
	}
	c.charset, err = charset.Find(cmp.Or(a.Encoding, "utf-8"))
	return c, err
}

// quantity reads a whole number that may end in one of the units.
func quantity(given *string, units string, factors ...int64) (int64, bool) {
	if given == nil {
		return 0, true
	}
	text, factor := strings.ToLower(*given), int64(1)
	for i, unit := range units {
		if number, found := strings.CutSuffix(text, string(unit)); found {
			text, factor = number, factors[i]
			break
		}
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n * factor, err == nil && max(n, -n) <= math.MaxInt64/factor
}

// reaches reports whether n is at least bound or, if that is negative, at most -bound.
func reaches(n float64, bound int64) bool {
	if bound < 0 {
		return n <= float64(-bound)
	}
	return n >= float64(bound)
}

func (c *criteria) matchName(name string) (bool, error) {
	if !c.Hidden && strings.HasPrefix(name, ".") {
		return false, nil
	}
	if len(c.Patterns) > 0 {
		if matched, err := c.matchAny(c.Patterns, name); !matched {
			return false, err
		}
	}
	excluded, err := c.matchAny(c.Excludes, name)
	return !excluded && err == nil, err
}

func (c *criteria) matchAny(patterns []string, name string) (bool, error) {
	for _, pattern := range patterns {
		if !c.UseRegex {
			if pyre.Fnmatch(pattern, name) {
				return true, nil
			}
			continue
		}
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, fmt.Errorf("the pattern %s: %w", pattern, err)
		}
		if match, err := re.Match(name); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

func (c *criteria) matchStatus(s *managed.Status) bool {
	stamp := s.Modified
	switch c.AgeStamp {
	case "atime":
		stamp = s.Accessed
	case "ctime":
		stamp = s.Changed
	}
	switch {
	case c.FileType == "file" && !s.IsRegular(), c.FileType == "directory" && !s.IsFolder(), c.FileType == "link" && !s.IsLink():
		return false
	case c.Age != nil && !reaches(c.now.Sub(stamp).Seconds(), c.age), s.IsRegular() && !reaches(float64(s.Size), c.size):
		return false
	case c.Mode == nil || c.Mode == "":
		return true
	case c.ExactMode:
		return s.Mode == c.mode
	}
	return s.Mode&c.mode != 0
}

func (c *criteria) matchContent(path string) (bool, error) {
	if c.contains == nil {
		return true, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, managed.Failure("read", path, err)
	}
	defer file.Close()
	text := c.charset.NewDecoder().Reader(file)
	if c.WholeFile {
		return c.searchWhole(text)
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxSearched)
	for lines.Scan() {
		if match, err := c.contains.Match(lines.Text() + "\n"); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, managed.Failure("read", path, lines.Err())
}

func (c *criteria) searchWhole(text io.Reader) (bool, error) {
	content, err := io.ReadAll(io.LimitReader(text, maxSearched+1))
	if err != nil {
		return false, err
	}
	if len(content) > maxSearched {
		return false, errors.New("it is too large for read_whole_file")
	}
	match, err := c.contains.Search(strings.ReplaceAll(string(content), "\r\n", "\n"))
	return match != nil, err
}
