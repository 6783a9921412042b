// Command packaging builds a release: archives, packages and their checksums.
// `make dist` runs it in this folder. What it writes depends only on the
// sources, the commit's time, the version of Go, GOFLAGS and its own flags.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// repository is relative to this folder.
const repository = ".."

const archiveFormat = "tar.gz"

var allFormats = []string{archiveFormat, "deb", "rpm", "apk"}

// release is what to build, and where.
type release struct {
	stamp
	platforms      []platform
	formats        []string
	debCompression string
	out, scratch   string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var r release
	version := flag.String("version", "", "such as 1.2.0 or 1.2.0-rc1 (default: the commit's tag, or else 0.0.0-pre and its time)")
	platforms := flag.String("platforms", strings.Join(platformNames(), ","), "what to build for; drover gets a helper for each of these")
	formats := flag.String("formats", strings.Join(allFormats, ","), "what to write; packages are only for Linux")
	flag.StringVar(&r.debCompression, "deb-compression", "gzip", "gzip, xz, zstd or none")
	flag.StringVar(&r.out, "out", repository+"/dist", "the `folder` to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not an option; see -help", flag.Arg(0))
	}
	r.formats = strings.Split(*formats, ",")
	for _, format := range r.formats {
		if !slices.Contains(allFormats, format) {
			return fmt.Errorf("there is no format %q; there are %s", format, strings.Join(allFormats, ", "))
		}
	}
	if r.platforms, err = parsePlatforms(*platforms); err != nil {
		return err
	}
	if r.stamp, err = newStamp(*version); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp("", "drover-dist-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	return r.build()
}

func (r *release) build() error {
	for _, step := range []func() error{r.writeManuals, r.writeCompletions, r.writeNotices, r.writeServiceFiles, r.compile} {
		if err := step(); err != nil {
			return err
		}
	}
	var artifacts []artifact
	for _, p := range r.platforms {
		for _, format := range r.formats {
			if format == archiveFormat {
				artifacts = append(artifacts, r.archive(p))
			} else if p.os == "linux" {
				packages, err := r.packages(p, format)
				if err != nil {
					return err
				}
				artifacts = append(artifacts, packages...)
			}
		}
	}
	if len(artifacts) == 0 {
		return fmt.Errorf("nothing to write: packages are only for Linux, so add the format %s", archiveFormat)
	}
	var writers errgroup.Group
	writers.SetLimit(runtime.GOMAXPROCS(0))
	sums := make([]string, len(artifacts))
	for i, a := range artifacts {
		writers.Go(func() (err error) {
			sums[i], err = a.save(r.out)
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return saveChecksums(r.out, sums)
}
