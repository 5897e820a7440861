package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const maxPath = len(syscall.RawSockaddrUnix{}.Path) - 1

// checkSocket returns nil if path is free, or is a socket on which nothing listens.
func checkSocket(path string) error {
	if max(len(path), len(draftName(path))) > maxPath {
		return fmt.Errorf("the path %s is too long for a socket: choose a shorter one", path)
	}
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err = os.Stat(filepath.Dir(path)); err == nil {
			return nil
		}
	}
	if err != nil {
		return listenError(path, err)
	}
	if info.Mode()&fs.ModeSocket == 0 {
		return fmt.Errorf("%s exists and is not a socket: remove it, or choose another path", path)
	}
	conn, err := net.DialTimeout("unix", local(path), time.Second)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return nil
	case err != nil:
		return listenError(path, err)
	}
	_ = conn.Close()
	return fmt.Errorf("another program listens on %s: stop it, or choose another path", path)
}

// listen binds under another name first, so that whoever sees path can connect to it.
// remove deletes the socket, unless something has replaced it.
func listen(path string) (l *net.UnixListener, remove func(), err error) {
	if err := checkSocket(path); err != nil {
		return nil, nil, err
	}
	draft := draftName(path)
	if l, err = net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: local(draft)}); err != nil {
		return nil, nil, listenError(path, err)
	}
	ours, err := os.Lstat(draft)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = l.Close() // which removes the draft
		return nil, nil, listenError(path, err)
	}
	l.SetUnlinkOnClose(false)
	return l, func() {
		if now, err := os.Lstat(path); err == nil && os.SameFile(ours, now) {
			_ = os.Remove(path) // a socket left behind is replaced next time
		}
	}, nil
}

func draftName(path string) string {
	return filepath.Join(filepath.Dir(path), "."+strconv.FormatInt(int64(os.Getpid()), 36))
}

// local keeps a leading @ from naming an abstract socket.
func local(path string) string {
	if path[0] == '@' {
		return "./" + path
	}
	return path
}

func listenError(path string, err error) error {
	return fmt.Errorf("cannot listen on %s (%w): choose a path in a directory that you can write", path, err)
}
