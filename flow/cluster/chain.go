package cluster

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	chainHeader    = "Weir-Chain"
	previousHeader = "Weir-Previous"
	// maxChanges bounds the messages that a new primary has to read beyond those of the whole state.
	maxChanges = 200
)

var errBrokenChain = errors.New("NATS lacks a part of it")

// A head is the last message of a chain.
type head struct {
	ID       string
	Sequence uint64
}

// A chain is a processor's state in NATS: all of it, and then its changes, cut into messages that each name the
// one before. Only what the lease's head leads to counts, so a former primary can write what it likes.
type chain struct {
	head
	first uint64
	// changes counts the messages after the whole state.
	changes int
}

func (c chain) isLong() bool { return c.ID == "" || c.changes >= maxChanges }

func (b *broker) chainSubject(processor string) string { return b.subject("state", token(processor)) }

// packChanges is never empty. A nil value deletes its key.
func packChanges(changes map[string][]byte) []byte {
	var w wireWriter
	w.number(uint64(len(changes)))
	for key, value := range changes {
		w.text(key)
		w.optional(value)
	}
	return w.buf
}

func (r *wireReader) changes(into map[string][]byte) {
	for count := r.number(); count > 0 && r.err == nil; count-- {
		key := r.text()
		into[key] = r.optional()
	}
}

func (b *broker) startChain(ctx context.Context, processor string, state map[string][]byte) (chain, error) {
	c, err := b.extendChain(ctx, processor, chain{head: head{ID: newID()}}, state)
	c.changes = 0
	return c, err
}

func (b *broker) extendChain(ctx context.Context, processor string, c chain, changes map[string][]byte) (chain, error) {
	if _, err := b.ready(); err != nil {
		return c, err
	}
	for part := range slices.Chunk(packChanges(changes), b.payload()) {
		header := nats.Header{chainHeader: {c.ID}, previousHeader: {strconv.FormatUint(c.Sequence, 10)}}
		sequence, err := b.publish(ctx, &nats.Msg{Subject: b.chainSubject(processor), Header: header, Data: part})
		if err != nil {
			return c, err
		}
		if c.Sequence, c.changes = sequence, c.changes+1; c.first == 0 {
			c.first = sequence
		}
	}
	return c, nil
}

func (b *broker) readChain(ctx context.Context, processor string, last head) (state map[string][]byte, c chain, err error) {
	s, err := b.ready()
	if err != nil {
		return nil, c, err
	}
	var parts [][]byte
	c.head = last
	for sequence := last.Sequence; sequence > 0; {
		m, err := s.state.GetMsg(ctx, sequence)
		if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, c, b.explain(err)
		} else if err != nil || m.Subject != b.chainSubject(processor) || m.Header.Get(chainHeader) != last.ID {
			return nil, c, errBrokenChain
		}
		parts, c.first = append(parts, m.Data), sequence
		if sequence, err = strconv.ParseUint(m.Header.Get(previousHeader), 10, 64); err != nil || sequence >= c.first {
			return nil, c, errBrokenChain
		}
	}
	slices.Reverse(parts)
	all := bytes.NewReader(bytes.Join(parts, nil))
	state, c.changes = map[string][]byte{}, -1
	r := wireReader{from: all}
	for ; all.Len() > 0 && r.err == nil; c.changes++ {
		r.changes(state)
	}
	if r.err != nil {
		return nil, c, errBrokenChain
	}
	maps.DeleteFunc(state, func(_ string, value []byte) bool { return value == nil })
	return state, c, nil
}

// purgeBefore deletes what a chain has replaced. If it fails, the next does it too.
func (b *broker) purgeBefore(ctx context.Context, processor string, c chain) {
	if s, err := b.ready(); err == nil {
		_ = s.state.Purge(ctx, jetstream.WithPurgeSubject(b.chainSubject(processor)), jetstream.WithPurgeSequence(c.first))
	}
}
