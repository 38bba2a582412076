package record

import (
	"encoding/binary"
	"errors"
)

// AppendPacked writes the value in a compact form that Unpack restores exactly.
// The form is for scratch use within one process, not for storage.
func (v Value) AppendPacked(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(v.kind), v.scale), v.bits)
	dst = appendCounted(binary.AppendUvarint(dst, uint64(v.branch)), v.text)
	dst = binary.AppendUvarint(dst, uint64(len(v.items)))
	for i, item := range v.items {
		if v.kind != Array {
			dst = appendCounted(dst, v.names[i])
		}
		dst = item.AppendPacked(dst)
	}
	return dst
}

func appendCounted(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// Unpack restores a value that AppendPacked wrote.
func Unpack(packed []byte) (Value, error) {
	u := unpacker{rest: packed}
	v := u.value()
	if u.broken || len(u.rest) > 0 {
		return v, errors.New("a packed value is malformed")
	}
	return v, nil
}

type unpacker struct {
	rest   []byte
	broken bool
}

func (u *unpacker) number() uint64 {
	n, size := binary.Uvarint(u.rest)
	u.rest, u.broken = u.rest[max(size, 0):], u.broken || size <= 0
	return n
}

func (u *unpacker) text() (s string) {
	if n := u.number(); n <= uint64(len(u.rest)) {
		s, u.rest = string(u.rest[:n]), u.rest[n:]
	} else {
		u.broken = true
	}
	return s
}

func (u *unpacker) value() Value {
	v := Value{kind: Kind(u.number()), scale: uint8(u.number()), bits: u.number(), branch: uint32(u.number()), text: u.text()}
	for n := u.number(); n > 0 && !u.broken; n-- {
		if v.kind != Array {
			v.names = append(v.names, u.text())
		}
		v.items = append(v.items, u.value())
	}
	return v
}
