package engine

import (
	"context"

	"github.com/weirflow/weir/processors"
)

// balancing returns a Balancer's work as a Process. The caller holds the lock.
func (s *session) balancing(b processors.Balancer) func(context.Context, processors.Session) error {
	rooms := map[string]*room{}
	for _, r := range s.wiring.Type.Relationships {
		rooms[r.Name] = new(roomIn(s.wiring.routes[r.Name], s.engine.once))
	}
	counted := 0
	return func(ctx context.Context, session processors.Session) error {
		return b.Balance(ctx, session, func(relationship string) bool {
			for ; counted < len(s.items) && s.items[counted].fate != undecided; counted++ {
				if it := s.items[counted]; it.fate == transferred && rooms[it.relationship] != nil {
					rooms[it.relationship].use(it.file.Content.Size)
				}
			}
			return rooms[relationship] != nil && !rooms[relationship].none()
		})
	}
}
