package main

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"
)

func (r *release) archive(p platform) artifact {
	top := "drover-" + r.version + "-" + p.name
	entries := slices.Concat(
		r.programs(p, top, p.os == "linux"),
		[]entry{{path: top + "/drover-agent", link: p.helperName("drover-agent"), mode: executable}},
		r.licences(top), copies(top, repository+"/README.md"), pages(top+"/docs"),
		r.manuals(top+"/share", "1"), r.manuals(top+"/share", "8"), r.completions(top+"/share", archiveFormat),
	)
	return artifact{top + "." + archiveFormat, func(w io.Writer) error {
		compressor := gzip.NewWriter(w)
		archive := tar.NewWriter(compressor)
		for _, e := range entries {
			if err := r.pack(archive, e); err != nil {
				return err
			}
		}
		return errors.Join(archive.Close(), compressor.Close())
	}}
}

func (r *release) pack(archive *tar.Writer, e entry) error {
	header := &tar.Header{Name: e.path, Mode: int64(e.mode), ModTime: r.time}
	if e.link != "" {
		header.Typeflag, header.Linkname = tar.TypeSymlink, e.link
		return archive.WriteHeader(header)
	}
	content, err := os.ReadFile(e.source)
	if err != nil {
		return err
	}
	header.Size = int64(len(content))
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
