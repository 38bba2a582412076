package content

import (
	"encoding/binary"
	"hash/crc32"
)

// Content is stored as blocks, each followed by its checksum, so that a reader
// can verify bytes before it hands them on. Only the last block may be short.
const (
	// A frame is a block with its checksum. Whole pages make writing markedly cheaper.
	frameSize    = 64 << 10
	checksumSize = 4
	blockSize    = frameSize - checksumSize
	// Content that fits one buffer counts as small.
	bufferFrames = 4
)

type buffer [bufferFrames * frameSize]byte

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers a block's place as well, so that a good block in the wrong
// place does not pass.
func checksum(file uint64, offset int64, block []byte) uint32 {
	place := (file<<40 ^ uint64(offset)) * 0x9e3779b97f4a7c15
	return crc32.Update(uint32(place>>32), castagnoli, block)
}

// storedSize returns how many bytes content of the given size takes in its file.
func storedSize(size int64) int64 {
	return size + (size+blockSize-1)/blockSize*checksumSize
}

// seal fills in the checksums of frames that are about to be written at offset.
func seal(frames []byte, file uint64, offset int64) {
	for at := 0; at < len(frames); at += frameSize {
		end := min(at+frameSize, len(frames)) - checksumSize
		binary.BigEndian.PutUint32(frames[end:], checksum(file, offset+int64(at), frames[at:end]))
	}
}
