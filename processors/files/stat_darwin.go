package files

import (
	"os"
	"syscall"
	"time"
)

// stat follows links.
func stat(path string) (fileInfo, error) { return infoOf(os.Stat(path)) }

func statOpen(f *os.File) (fileInfo, error) { return infoOf(f.Stat()) }

func infoOf(found os.FileInfo, err error) (fileInfo, error) {
	if err != nil {
		return fileInfo{}, err
	}
	s := found.Sys().(*syscall.Stat_t)
	return fileInfo{
		node: node{Device: uint64(s.Dev), Inode: s.Ino, Birth: s.Birthtimespec.Nano()},
		size: found.Size(), mode: found.Mode(), uid: s.Uid, gid: s.Gid,
		modified: found.ModTime(), changed: time.Unix(s.Ctimespec.Unix()),
		accessed: time.Unix(s.Atimespec.Unix()), created: time.Unix(s.Birthtimespec.Unix()),
	}, nil
}

// openForWriting cannot tell on this system.
func openForWriting(*os.File) bool { return false }
