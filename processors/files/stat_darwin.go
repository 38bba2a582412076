package files

import (
	"os"
	"syscall"
	"time"
)

// stat follows links.
func stat(path string) (fileInfo, error) {
	found, err := os.Stat(path)
	if err != nil {
		return fileInfo{}, err
	}
	s := found.Sys().(*syscall.Stat_t)
	info := fileInfo{
		size: found.Size(), mode: found.Mode(), uid: s.Uid, gid: s.Gid,
		modified: found.ModTime(), accessed: time.Unix(s.Atimespec.Unix()), created: time.Unix(s.Birthtimespec.Unix()),
	}
	info.identify(s.Ino)
	return info, nil
}

// openForWriting cannot tell on this system.
func openForWriting(*os.File) bool { return false }
