package sftp_test

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

func listen(t *testing.T, serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

// inProcess starts a server that takes a password, which sshd would check against the system's accounts.
// The user "asked" must give it as the answer to a question. serve is nil to serve the site's folder.
func inProcess(t *testing.T, serve func(ssh.Channel)) *site {
	s := newSite(t)
	check := func(isRight bool) (*ssh.Permissions, error) {
		if !isRight {
			return nil, errors.New("no")
		}
		return &ssh.Permissions{}, nil
	}
	config := &ssh.ServerConfig{
		PasswordCallback: func(c ssh.ConnMetadata, given []byte) (*ssh.Permissions, error) {
			return check(c.User() == "me" && string(given) == password)
		},
		KeyboardInteractiveCallback: func(c ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, err := ask("", "", []string{"Password: "}, []bool{false})
			return check(err == nil && c.User() == "asked" && answers[0] == password)
		},
	}
	config.AddHostKey(s.hostKeys[0])
	if serve == nil {
		serve = func(channel ssh.Channel) {
			server, _ := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(s.home))
			_ = server.Serve()
		}
	}
	s.user, s.login = "me", `password: "#{password}"`
	s.address = listen(t, func(conn net.Conn) {
		_, channels, global, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(global)
		if offered, ok := <-channels; ok {
			channel, requests, _ := offered.Accept()
			if subsystem, ok := <-requests; ok && subsystem.Reply(true, nil) == nil {
				serve(channel)
			}
		}
	})
	return s
}

// A relay stands between Weir and a site, and can stall or go away. sshd's connections would outlive a kill of it.
type relay struct {
	// budget is how many more bytes may pass. When it is used up, the connection that did so stalls until its client gives up.
	budget  atomic.Int64
	stalled atomic.Bool

	mu     sync.Mutex
	isDown bool
	open   []net.Conn
}

func (s *site) behindRelay(budget int64) *relay {
	r, target := &relay{}, s.address
	r.budget.Store(budget)
	s.t.Cleanup(func() { r.setDown(true) })
	s.address = listen(s.t, func(client net.Conn) {
		r.mu.Lock()
		isDown := r.isDown
		r.open = append(r.open, client)
		r.mu.Unlock()
		if isDown {
			return
		}
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer func() { _ = server.Close() }()
		// Were only the requests to stall, the answers to those already sent could complete a file.
		isStalled := new(atomic.Bool)
		go func() { _, _ = io.Copy(metered{r, client, isStalled}, server) }()
		_, _ = io.Copy(metered{r, server, isStalled}, client)
	})
	return r
}

func (r *relay) setDown(isDown bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isDown = isDown
	for _, conn := range r.open {
		_ = conn.Close()
	}
	r.open = nil
}

type metered struct {
	relay     *relay
	to        io.Writer
	isStalled *atomic.Bool
}

func (m metered) Write(p []byte) (int, error) {
	if m.isStalled.Load() || m.relay.budget.Add(-int64(len(p))) < 0 && !m.relay.stalled.Swap(true) {
		m.isStalled.Store(true)
		return len(p), nil
	}
	return m.to.Write(p)
}
