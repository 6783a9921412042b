package archive

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"hash/crc32"
	"io"
)

// zipCipher decrypts zip's traditional encryption, as section 6.1 of PKWARE's APPNOTE defines it.
type zipCipher struct {
	in   io.Reader
	keys [3]uint32
}

func (c *zipCipher) update(plain byte) {
	step := func(crc uint32, b byte) uint32 { return crc32.IEEETable[byte(crc)^b] ^ crc>>8 }
	c.keys[0] = step(c.keys[0], plain)
	c.keys[1] = (c.keys[1]+c.keys[0]&0xff)*134775813 + 1
	c.keys[2] = step(c.keys[2], byte(c.keys[1]>>24))
}

func (c *zipCipher) Read(data []byte) (int, error) {
	n, err := c.in.Read(data)
	for i := range data[:n] {
		key := c.keys[2] | 2
		data[i] ^= byte(key * (key ^ 1) >> 8)
		c.update(data[i])
	}
	return n, err
}

func openEncrypted(member *zip.File, password string) (io.ReadCloser, error) {
	if member.Method != zip.Store && member.Method != zip.Deflate {
		return nil, zip.ErrAlgorithm
	}
	if password == "" {
		return nil, errors.New("it is encrypted: give -P and the password in extra_opts")
	}
	raw, err := member.OpenRaw()
	if err != nil {
		return nil, err
	}
	cipher := &zipCipher{in: raw, keys: [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, b := range []byte(password) {
		cipher.update(b)
	}
	var head [12]byte
	if _, err := io.ReadFull(cipher, head[:]); err != nil {
		return nil, err
	}
	check := byte(member.CRC32 >> 24)
	if member.Flags&flagSizesFollow != 0 {
		check = byte(member.ModifiedTime >> 8)
	}
	if head[len(head)-1] != check {
		return nil, errWrongPassword
	}
	content := io.NopCloser(cipher)
	if member.Method == zip.Deflate {
		content = flate.NewReader(cipher)
	}
	return &checkedReader{ReadCloser: content, want: member.CRC32}, nil
}

var errWrongPassword = errors.New("the password is incorrect, or the file is damaged")

// checkedReader compares the checksum at the end: one wrong password in 256 passes the first check.
type checkedReader struct {
	io.ReadCloser
	sum, want uint32
}

func (r *checkedReader) Read(data []byte) (int, error) {
	n, err := r.ReadCloser.Read(data)
	r.sum = crc32.Update(r.sum, crc32.IEEETable, data[:n])
	if errors.Is(err, io.EOF) && r.sum != r.want {
		err = errWrongPassword
	}
	return n, err
}
