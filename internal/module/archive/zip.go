package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/resource/file/managed"
)

const (
	methodBzip2     = 12
	madeOnUnix      = 3
	dosReadOnly     = 1
	flagEncrypted   = 1
	flagSizesFollow = 8
)

func openZip(file *os.File) (*zip.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return zip.NewReader(file, info.Size())
}

func (r reading) walkZip(file *os.File, zone *time.Location, visit visitor) error {
	entries, err := openZip(file)
	if err != nil {
		return err
	}
	entries.RegisterDecompressor(methodBzip2, func(packed io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(packed)) })
	for _, member := range entries.File {
		if err := r.visitMember(member, zone, visit); err != nil {
			return err
		}
	}
	return nil
}

func (r reading) visitMember(member *zip.File, zone *time.Location, visit visitor) error {
	entry := r.zipEntry(member, zone)
	if entry.Typeflag == tar.TypeDir { // some programs give a folder content, which archive/zip refuses
		return visit(entry, strings.NewReader(""))
	}
	content, err := r.openMember(member)
	if errors.Is(err, zip.ErrAlgorithm) {
		err = fmt.Errorf("Drover lacks its compression (method %d): run unzip with the command module", member.Method)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", member.Name, err)
	}
	if entry.Typeflag == tar.TypeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, unix.PathMax))
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		entry.Linkname = string(target)
	}
	return errors.Join(visit(entry, content), content.Close())
}

func (r reading) openMember(member *zip.File) (io.ReadCloser, error) {
	if member.Flags&flagEncrypted != 0 {
		return openEncrypted(member, r.password)
	}
	return member.Open()
}

func (r reading) zipEntry(member *zip.File, zone *time.Location) *tar.Header {
	mode, when := member.Mode(), member.Modified
	if when.Location() == time.UTC { // it has only MS-DOS's time, which is local
		when = time.Date(when.Year(), when.Month(), when.Day(), when.Hour(), when.Minute(), when.Second(), 0, zone)
	}
	entry := &tar.Header{
		Typeflag: tar.TypeReg, Name: unicodeName(member), Size: int64(member.UncompressedSize64),
		Mode: int64(mode.Perm()), ModTime: when, Uid: noOwner, Gid: noOwner,
	}
	if r.specialBits {
		entry.Mode |= int64(member.ExternalAttrs >> 16 & 0o7000)
	}
	if member.CreatorVersion>>8 != madeOnUnix || member.ExternalAttrs>>16 == 0 {
		entry.Name = strings.ReplaceAll(entry.Name, `\`, "/")
		entry.Mode = int64(0o666 &^ managed.Umask())
		if strings.HasSuffix(entry.Name, "/") {
			entry.Mode = int64(0o777 &^ managed.Umask())
		} else if member.ExternalAttrs&dosReadOnly != 0 {
			entry.Mode &^= 0o222
		}
	}
	if mode.IsDir() || strings.HasSuffix(entry.Name, "/") {
		entry.Typeflag = tar.TypeDir
	} else if mode&fs.ModeSymlink != 0 {
		entry.Typeflag = tar.TypeSymlink
	}
	return entry
}

// unicodeName prefers the name in UTF-8 that WinZip and others store beside one in a code page.
func unicodeName(member *zip.File) string {
	const unicodePathField, headSize, nameOffset = 0x7075, 4, 5
	for extra := member.Extra; len(extra) >= headSize; {
		id, size := binary.LittleEndian.Uint16(extra), int(binary.LittleEndian.Uint16(extra[2:]))
		field := extra[headSize:min(headSize+size, len(extra))]
		extra = extra[headSize+len(field):]
		// The checksum shows that the entry has not been renamed since.
		if id == unicodePathField && len(field) > nameOffset && binary.LittleEndian.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(member.Name)) {
			return string(field[nameOffset:])
		}
	}
	return member.Name
}
