package files

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// stat follows links.
func stat(path string) (fileInfo, error) { return statx(unix.AT_FDCWD, path, 0, path) }

func statOpen(f *os.File) (fileInfo, error) {
	return statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, f.Name())
}

// statx is needed for the time of birth.
func statx(from int, path string, flags int, name string) (fileInfo, error) {
	var s unix.Statx_t
	if err := unix.Statx(from, path, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &s); err != nil {
		return fileInfo{}, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	at := func(t unix.StatxTimestamp) time.Time { return time.Unix(t.Sec, int64(t.Nsec)) }
	info := fileInfo{
		node: node{Device: unix.Mkdev(s.Dev_major, s.Dev_minor), Inode: s.Ino},
		size: int64(s.Size), mode: fs.FileMode(s.Mode).Perm(), uid: s.Uid, gid: s.Gid,
		modified: at(s.Mtime), changed: at(s.Ctime), accessed: at(s.Atime), created: at(s.Mtime),
	}
	if s.Mask&unix.STATX_BTIME != 0 {
		info.created = at(s.Btime)
		info.node.Birth = info.created.UnixNano()
	}
	if s.Mode&unix.S_IFMT != unix.S_IFREG {
		info.mode |= fs.ModeIrregular
	}
	return info, nil
}

// openForWriting asks for a read lease, which the kernel refuses while any
// process has the file open for writing. It can tell only for a local file that
// Weir's user owns, or with CAP_LEASE. Network file systems refuse for other reasons.
func openForWriting(f *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(f.Fd()), &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false
	}
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		// Closing the file ends the lease as well.
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}
