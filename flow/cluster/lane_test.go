package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/flowfile/content"
	"github.com/weirflow/weir/flowfile/disk"
)

func (r rig) laneTo(other rig) *lane {
	must(0, r.roster.refresh(r.t.Context()))
	m, _ := other.self()
	return must(r.openLane(bridge.Lane{Address: m.Address, Queue: connection}, newBell()))
}

// sendAndDie publishes a run of so many, and forgets that it has.
func (r rig) sendAndDie(l *lane, count int64) {
	b := must(l.board(room{count, math.MaxInt64}))
	must(0, l.publish(r.t.Context(), b))
	r.repo.Return(b.entries...)
}

func (r rig) sendAll(l *lane) {
	for must(l.step(r.t.Context())) {
	}
}

// awaitMail reads until NATS has nothing left.
func (r rig) awaitMail() {
	r.t.Helper()
	r.post = newPost(r.Node)
	defer r.background(r.post.run)()
	r.post.wake.ring()
	await(r.t, "the mail is read", func() bool { return r.stored("weir_runs") == 0 })
}

func TestWhatIsSentAgainArrivesOnceAndInOrder(t *testing.T) {
	url, large := startNATS(t), strings.Repeat("x", partSize)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	l := a.laneTo(b)
	a.add(l.queue, "1", "2", "3", large, "", "4")
	a.sendAndDie(l, 2)
	b.awaitMail()
	// After each restart, the runs are cut differently.
	l = a.laneTo(b)
	a.add(l.queue, "5")
	a.sendAndDie(l, 1)
	must(l.step(t.Context()))
	a.sendAndDie(l, 1)
	a.sendAll(a.laneTo(b))
	b.awaitMail()
	if got := strings.ReplaceAll(b.contents(connection), large, "large"); got != "1 2 3 large  4 5" || a.contents(l.Name()) != "" {
		t.Errorf("%.80q has arrived", got)
	}
	if left, problems := a.stored("OBJ_weir_content"), b.problems.except(""); left > 0 || problems != nil {
		t.Errorf("%d messages of objects are left, and the problems are %v", left, problems)
	}
}

func TestAnHeirDoesNotTakeWhatTheDrainedNodeHadTaken(t *testing.T) {
	url := startNATS(t)
	a, b, c := newRig(t, url, "a"), newRig(t, url, "b"), newRig(t, url, "c")
	l := a.laneTo(b)
	a.add(l.queue, "1", "2", "3")
	a.sendAndDie(l, 2)
	b.awaitMail()
	must(0, b.roster.update(t.Context(), func(v *version[roster]) error {
		v.Value.setState("b", Draining, "c")
		return nil
	}))
	must(0, b.leave(t.Context()))
	a.sendAll(l)
	must(0, c.roster.refresh(t.Context()))
	if c.awaitMail(); b.contents(connection) != "1 2" || c.contents(connection) != "3" {
		t.Errorf("b has %q and c has %q", b.contents(connection), c.contents(connection))
	}
}

func TestALossInNATSIsReported(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	l := a.laneTo(b)
	a.add(l.queue, "1")
	a.sendAll(l)
	must(0, a.broker.streams.Load().runs.Purge(t.Context()))
	a.add(l.queue, "2")
	a.sendAll(l)
	b.awaitMail()
	if problems := fmt.Sprint(b.problems.except("")); !strings.Contains(problems, "node a sent into in->out are missing") || b.contents(connection) != "2" {
		t.Errorf("%q has arrived, and the problems are %s", b.contents(connection), problems)
	}
}

func TestAFullStreamKeepsFlowFilesOnTheSender(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	config := a.broker.streams.Load().runs.CachedInfo().Config
	config.MaxMsgs = 1
	must(a.broker.js.UpdateStream(t.Context(), config))
	l := a.laneTo(b)
	a.add(l.queue, "1")
	a.sendAll(l)
	large := strings.Repeat("x", 1<<20)
	a.add(l.queue, large)
	if _, err := l.step(t.Context()); err == nil || !strings.Contains(err.Error(), "1 MB cannot be sent") || !strings.Contains(err.Error(), "has no room") || a.stored("OBJ_weir_content") > 0 {
		t.Errorf("sending gave %v, and left %d messages of objects", err, a.stored("OBJ_weir_content"))
	}
	b.awaitMail()
	a.sendAll(l)
	if b.awaitMail(); b.contents(connection) != "1 "+large {
		t.Errorf("%.80q has arrived", b.contents(connection))
	}
	config.Discard = jetstream.DiscardOld
	must(a.broker.js.UpdateStream(t.Context(), config))
	if err := a.broker.setUp(t.Context()); err == nil || !strings.Contains(err.Error(), "could discard") {
		t.Errorf("a stream that discards gave %v", err)
	}
	a.add(l.queue, "3")
	if sent, _ := l.step(t.Context()); sent {
		t.Error("it is used all the same")
	}
}

func TestAnUploadThatACrashCutShortIsDeletedBeforeTheNext(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	l := a.laneTo(b)
	a.add(l.queue, "1")
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	err := l.upload(ctx, &batch{size: 2 * partSize}, func(w io.Writer) error {
		// The second part is being read once this returns.
		must(w.Write(make([]byte, partSize+chunkSize*2)))
		crash()
		return ctx.Err()
	})
	if err == nil || len(must(a.broker.streams.Load().objects.List(t.Context()))) != 1 {
		t.Fatalf("the upload gave %v", err)
	}
	a.sendAll(a.laneTo(b))
	if left, _ := a.broker.streams.Load().objects.List(t.Context()); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name)
	}
}

func TestDamagedContentHoldsUpNoOtherFlowFile(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	l := a.laneTo(b)
	a.add(l.queue, "1", strings.Repeat("x", 1<<20), "2")
	must(0, os.Truncate(filepath.Join(a.repo.Dir(), "content", content.FileName(2)), 1<<19))
	a.sendAll(l)
	b.awaitMail()
	if q := a.engine.Status().Queues[bridge.Unsent+connection]; b.contents(connection) != "1 2" || q.Count != 1 || !strings.Contains(q.Problem, "damaged") {
		t.Errorf("%q has arrived, and the rest is %+v", b.contents(connection), q)
	}
	if problems := b.problems.except(""); problems != nil {
		t.Errorf("the problems are %v", problems)
	}
}

func TestOnlyOrphanedObjectsAreSwept(t *testing.T) {
	url, large := startNATS(t), strings.Repeat("x", 1<<20)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	l := a.laneTo(b)
	must(0, a.broker.upload(t.Context(), new(newObjects(mailboxOf(l.Lane))), func(w io.Writer) error {
		_, err := io.WriteString(w, large)
		return err
	}))
	must(a.broker.js.Publish(t.Context(), a.broker.objectSubject("C", "unfinished"), nil))
	orphans := a.stored("OBJ_weir_content")
	if must(0, a.broker.deleteOrphans(t.Context(), time.Hour)); a.stored("OBJ_weir_content") != orphans {
		t.Error("an upload that may be under way was swept")
	}
	if must(0, a.broker.deleteOrphans(t.Context(), 0)); a.stored("OBJ_weir_content") != 0 {
		t.Errorf("%d of %d are left", a.stored("OBJ_weir_content"), orphans)
	}

	const age = 2 * time.Second
	a.add(l.queue, large)
	a.sendAll(l)
	time.Sleep(age)
	must(0, a.broker.deleteOrphans(t.Context(), age))
	if b.awaitMail(); b.contents(connection) != large {
		t.Error("content that waited for its node was swept")
	}
}

func TestABodyKeepsEveryValueAndShowsDamage(t *testing.T) {
	r, random := newRig(t, startNATS(t), "a"), rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "a", flowfile.Node, "weir.nodes", "客戶", "\xff\x00", strings.Repeat("long", 20_000)}
	pick := func() string { return texts[random.IntN(len(texts))] }
	for range 100 {
		var sent []passenger
		var attributes flowfile.Attributes
		for i := range uint64(random.IntN(8) + 1) {
			p := passenger{i, r.file(pick()), [][]byte{nil, {}, {1}}[random.IntN(3)]}
			if attributes = attributes.With(pick(), pick()); random.IntN(4) == 0 {
				attributes = attributes.Without(pick())
			}
			p.file.Attributes, p.file.Entered = attributes, time.UnixMicro(random.Int64N(1<<52))
			sent = append(sent, p)
		}
		var body bytes.Buffer
		header := run{Count: len(sent), Checksum: must(writeBody(&body, r.repo.Content(), sent))}
		var size int64
		for i, got := range must(readBody(bytes.NewReader(body.Bytes()), &header, r.repo, "b", func(uint64) bool { return true })) {
			want := sent[i]
			size += want.size()
			want.file.Set(flowfile.Node, "b")
			read := func(p passenger) string { return string(must(io.ReadAll(must(r.repo.Content().Read(p.file.Content))))) }
			if !maps.Equal(maps.Collect(got.file.Attributes.All()), maps.Collect(want.file.Attributes.All())) || read(got) != read(want) ||
				!got.file.Entered.Equal(want.file.Entered) || !got.file.Created.IsZero() || fmt.Sprintf("%#v", got.progress) != fmt.Sprintf("%#v", want.progress) {
				t.Fatalf("%.500v has become %.500v", want, got)
			}
		}
		if size < int64(body.Len()) {
			t.Fatalf("a body of %d bytes was reckoned at %d", body.Len(), size)
		}
		body.Bytes()[random.IntN(min(body.Len(), 60))] ^= 1 << random.IntN(8)
		if _, err := readBody(&body, &header, r.repo, "b", func(uint64) bool { return true }); err == nil {
			t.Fatal("a flipped bit went unnoticed")
		}
	}
}

// A failingDisk fails every sync of content once it is told to.
type failingDisk struct {
	disk.OS
	fails *atomic.Bool
}

type failingFile struct {
	disk.File
	fails *atomic.Bool
}

func (d failingDisk) Create(path string) (disk.File, error) {
	f, err := d.OS.Create(path)
	return failingFile{f, d.fails}, err
}

func (f failingFile) Sync() error {
	if f.fails.Load() {
		return syscall.EIO
	}
	return f.File.Sync()
}

// mail returns the first message that waits for a node, and a delivery for it.
func (r rig) mail() ([]byte, *delivery) {
	m, _ := r.self()
	box := mailboxOf(bridge.Lane{Address: m.Address, Queue: connection})
	first := must(r.broker.streams.Load().runs.GetMsg(r.t.Context(), 1, jetstream.WithGetMsgSubject(r.broker.subject("runs", box.String()))))
	return first.Data, &delivery{node: r.Node, box: box}
}

func TestARunWhoseCommitFailsIsNeverAcknowledged(t *testing.T) {
	url, fails := startNATS(t), new(atomic.Bool)
	a, b := newRig(t, url, "a"), newRigOn(t, url, "b", failingDisk{fails: fails})
	l := a.laneTo(b)
	a.add(l.queue, "1")
	a.sendAll(l)
	fails.Store(true)
	message, d := b.mail()
	for try := range 2 {
		if err := d.take(t.Context(), message); !errors.Is(err, syscall.EIO) {
			t.Errorf("try %d gave %v", try, err)
		}
	}
}

func TestADamagedRunIsSetAsideAfterAWhile(t *testing.T) {
	url := startNATS(t)
	a, b := newRig(t, url, "a"), newRig(t, url, "b")
	l := a.laneTo(b)
	a.add(l.queue, "1", strings.Repeat("x", 1<<20))
	a.sendAll(l)
	inline, d := b.mail()
	inline[0]++
	must(0, a.broker.streams.Load().content.Purge(t.Context()))
	for _, message := range [][]byte{inline, inline[:3], must(a.broker.streams.Load().runs.GetMsg(t.Context(), 2)).Data} {
		before := a.stored("weir_runs")
		if err := d.take(t.Context(), message); err == nil {
			t.Error("it was given up at once")
		}
		d.damagedSince = d.damagedSince.Add(-damageLimit)
		if err := d.take(t.Context(), message); err != nil || a.stored("weir_runs") != before+1 || b.contents(connection) != "" {
			t.Errorf("the second try gave %v, and %q has arrived", err, b.contents(connection))
		}
	}
	if problems := fmt.Sprint(b.problems.except("")); !strings.Contains(problems, "node a sent into in->out are missing") {
		t.Errorf("the problems are %s", problems)
	}
}
