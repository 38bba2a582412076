package web

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/gorilla/websocket"

	"github.com/weirflow/weir/flow/engine"
)

const (
	// liveInterval is the least time between two messages.
	liveInterval = 200 * time.Millisecond
	pingInterval = 20 * time.Second
	writeLimit   = 10 * time.Second
)

// A liveMessage is a whole status if its type is "snapshot". If it is "change", it
// has the processors and queues that changed, and the bulletins that are new.
type liveMessage struct {
	Type string `json:"type"`
	// Revision is the flow's latest.
	Revision int64 `json:"revision"`
	engine.Status
}

// live gives each client one writer, which asks for the latest status whenever it
// is ready for more. So a slow client misses states, and holds up no one.
func (s *Server) live(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	// The zero Upgrader refuses another site's Origin.
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	context.AfterFunc(ctx, func() {
		_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseGoingAway, ""), time.Now().Add(liveInterval))
		_ = conn.Close()
	})
	s.sockets.Go(func() {
		defer cancel()
		discardInput(conn)
	})
	ping := time.NewTicker(pingInterval)
	defer ping.Stop()
	var last *liveMessage
	for err == nil {
		changed := s.config.Engine.Changed()
		status := liveMessage{"snapshot", s.editor.Revision(), s.config.Engine.Status()}
		if _, known := s.identify(r); !known {
			return
		}
		if message, differs := difference(last, status); differs {
			_ = conn.SetWriteDeadline(time.Now().Add(writeLimit))
			err = conn.WriteJSON(message)
		}
		last = &status
		select {
		case <-ctx.Done():
			return
		case <-ping.C:
			err = conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeLimit))
		case <-changed:
			time.Sleep(liveInterval)
		}
	}
}

// discardInput returns when the client has gone. Reading is what handles its control messages.
func discardInput(conn *websocket.Conn) {
	conn.SetReadLimit(1 << 10)
	for {
		if _, _, err := conn.NextReader(); err != nil {
			return
		}
	}
}

func difference(last *liveMessage, now liveMessage) (m liveMessage, differs bool) {
	if last == nil || !sameKeys(last.Processors, now.Processors) || !sameKeys(last.Queues, now.Queues) {
		return now, true
	}
	m = liveMessage{"change", now.Revision, engine.Status{
		Processors: changedIn(last.Processors, now.Processors), Queues: changedIn(last.Queues, now.Queues),
		Bulletins: slices.DeleteFunc(slices.Clone(now.Bulletins), func(b engine.Bulletin) bool {
			return len(last.Bulletins) > 0 && b.ID <= last.Bulletins[len(last.Bulletins)-1].ID
		}),
	}}
	return m, len(m.Processors)+len(m.Queues)+len(m.Bulletins) > 0 || now.Revision != last.Revision
}

func sameKeys[V any](a, b map[string]V) bool {
	return maps.EqualFunc(a, b, func(V, V) bool { return true })
}

func changedIn[V any](last, now map[string]V) map[string]V {
	changed := maps.Clone(now)
	maps.DeleteFunc(changed, func(id string, v V) bool { return reflect.DeepEqual(last[id], v) })
	return changed
}
