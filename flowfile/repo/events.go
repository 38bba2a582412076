package repo

import (
	"encoding/binary"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/weirflow/weir/flowfile"
)

// EventType says what happened to a FlowFile. The names are NiFi's.
type EventType string

// The types of provenance event.
const (
	Create             EventType = "CREATE"
	Receive            EventType = "RECEIVE"
	Fork               EventType = "FORK"
	Join               EventType = "JOIN"
	Clone              EventType = "CLONE"
	ContentModified    EventType = "CONTENT_MODIFIED"
	AttributesModified EventType = "ATTRIBUTES_MODIFIED"
	Route              EventType = "ROUTE"
	Send               EventType = "SEND"
	Replay             EventType = "REPLAY"
	Drop               EventType = "DROP"
)

// An Event is one step in the history of a FlowFile.
type Event struct {
	// ID counts up from 1 in the order of commits.
	ID        uint64
	Type      EventType
	Time      time.Time
	Processor string
	// Detail is an address, a relationship or a reason.
	Detail string
	// Parents are the events just before this one: the FlowFile's own, or those of the FlowFiles that it was made from.
	Parents []uint64
	// FlowFile is as the step left it. An event does not keep the content from being deleted.
	FlowFile flowfile.FlowFile
}

// writeEvents stores the group's events in runs, each under the ID of its last
// event, and deletes the runs that lie wholly before the newest keep events.
func writeEvents(tx *bolt.Tx, group []*Commit, keep uint64) error {
	b := tx.Bucket([]byte(eventsBucket))
	b.FillPercent = 1
	last := group[len(group)-1].lastEvent
	var e encoder
	count := 0
	for _, c := range group {
		for i := range c.events {
			event := &c.events[i]
			if count == 0 {
				e.number(event.ID)
			}
			e.event(event)
			if count++; count == maxRunEntries || len(e.buf) >= maxRunBytes || event.ID == last {
				key := numberKey(event.ID)
				if err := b.Put(key, sealed(key, e.buf)); err != nil {
					return err
				}
				e, count = encoder{}, 0
			}
		}
	}
	var expired [][]byte
	c := b.Cursor()
	for key, _ := c.First(); key != nil && last-binary.BigEndian.Uint64(key) >= keep; key, _ = c.Next() {
		expired = append(expired, key)
	}
	for _, key := range expired {
		if err := b.Delete(key); err != nil {
			return err
		}
	}
	return b.SetSequence(last)
}

func (e *encoder) event(event *Event) {
	e.text(typeSlot, string(event.Type))
	e.text(processorSlot, event.Processor)
	e.text(detailSlot, event.Detail)
	e.time(happenedSlot, event.Time)
	e.number(uint64(len(event.Parents)))
	for _, parent := range event.Parents {
		e.number(event.ID - parent)
	}
	e.flowFile(&event.FlowFile)
}

func (d *decoder) event(id uint64) Event {
	event := Event{
		ID: id, Type: EventType(d.text(typeSlot)), Processor: d.text(processorSlot), Detail: d.text(detailSlot),
		Time: d.time(happenedSlot),
	}
	for range d.count() {
		event.Parents = append(event.Parents, id-d.number())
	}
	event.FlowFile = d.flowFile()
	return event
}

// Events returns up to limit durable events, in order, starting at the ID from
// or at the oldest that is still kept.
func (r *Repo) Events(from uint64, limit int) ([]Event, error) {
	var events []Event
	err := r.db.view(func(tx *bolt.Tx) error {
		c := tx.Bucket([]byte(eventsBucket)).Cursor()
		for key, value := c.Seek(numberKey(from)); key != nil && len(events) < limit; key, value = c.Next() {
			d := newDecoder(key, value)
			if d.err == nil {
				for id := d.number(); d.more() && len(events) < limit; id++ {
					if event := d.event(id); id >= from {
						events = append(events, event)
					}
				}
			}
			if d.err != nil {
				return fmt.Errorf("provenance events up to %d: %w", binary.BigEndian.Uint64(key), d.err)
			}
		}
		return nil
	})
	return events, err
}
