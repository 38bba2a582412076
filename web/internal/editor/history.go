package editor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/klauspost/compress/s2"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

const (
	keptRevisions = 1000

	revisionsScope = "web/revisions"
	textsScope     = "web/revision-texts"
	// idsScope holds every id that the editor has given out. A new processor must not inherit a deleted one's state.
	idsScope = "web/ids"

	clusterScope = "web/cluster"
	editKey      = "edit"
)

// A Revision is one saved edit.
type Revision struct {
	Number  int64     `json:"number"`
	Time    time.Time `json:"time"`
	User    string    `json:"user"`
	Summary string    `json:"summary"`
}

func revisionKey(number int64) string { return strconv.FormatInt(number, 10) }

// saved is all that is stored with a revision.
type saved struct {
	Revision
	text []byte
	// secrets are encrypted. They and ids are added to those that are there.
	secrets map[string][]byte
	ids     []string
	edit    string
}

// store makes the last of some revisions the latest.
func (e *Editor) store(revisions ...saved) (err error) {
	described, packed := make([][]byte, len(revisions)), make([][]byte, len(revisions))
	for i, s := range revisions {
		if described[i], err = json.Marshal(s.Revision); err != nil {
			return err
		}
		packed[i] = s2.Encode(nil, s.text)
	}
	last := revisions[len(revisions)-1]
	err = e.repo.Update(func(c *repo.Commit) {
		for i, s := range revisions {
			c.SetState(revisionsScope, revisionKey(s.Number), described[i])
			c.SetState(textsScope, revisionKey(s.Number), packed[i])
			c.SetState(revisionsScope, revisionKey(s.Number-keptRevisions), nil)
			c.SetState(textsScope, revisionKey(s.Number-keptRevisions), nil)
			for name, sealed := range s.secrets {
				c.SetState(secretsScope, name, sealed)
			}
		}
		for _, id := range last.ids {
			c.SetState(idsScope, id, []byte{})
		}
		if last.edit != e.edit {
			c.SetState(clusterScope, editKey, []byte(last.edit))
		}
	})
	if err == nil {
		e.latest, e.text, e.edit = last.Revision, last.text, last.edit
		e.number.Store(last.Number)
	}
	return err
}

// Revisions returns those that are kept, the latest first.
func (e *Editor) Revisions() ([]Revision, error) {
	stored, err := e.repo.States(revisionsScope)
	list := make([]Revision, 0, len(stored))
	for _, value := range stored {
		var r Revision
		err = cmp.Or(err, json.Unmarshal(value, &r))
		list = append(list, r)
	}
	slices.SortFunc(list, func(a, b Revision) int { return cmp.Compare(b.Number, a.Number) })
	return list, err
}

// Text returns the flow file of a revision. Revision 0 is the empty flow.
func (e *Editor) Text(number int64) ([]byte, error) {
	if number == 0 {
		return new(flow.Definition).Marshal()
	}
	packed, err := e.repo.State(textsScope, revisionKey(number))
	if packed == nil {
		return nil, cmp.Or[error](err, NotFound(fmt.Sprintf("revision %d", number)))
	}
	return s2.Decode(nil, packed)
}

// Diff returns what a revision changed, as a unified diff without its header.
// The oldest revision that is kept is compared with the empty flow.
func (e *Editor) Diff(number int64) (string, error) {
	after, err := e.Text(number)
	if err != nil {
		return "", err
	}
	before, _ := e.Text(number - 1)
	diff := udiff.Unified("before", "after", string(before), string(after))
	return strings.TrimPrefix(diff, "--- before\n+++ after\n"), nil
}

func (e *Editor) definitionAt(number int64) (*flow.Definition, error) {
	text, err := e.Text(number)
	if err != nil {
		return nil, err
	}
	return flow.Parse(fmt.Sprintf("revision %d", number), text)
}

// Restore makes the flow what it was at a revision.
func (c *Change) Restore(number int64) (err error) {
	c.Definition, err = c.editor.definitionAt(number)
	c.Summary = fmt.Sprintf("Restore revision %d", number)
	return err
}

// Revert takes back what one revision changed, and keeps all that came after it.
// Reverting a revert is a redo.
func (c *Change) Revert(number int64) error {
	after, err := c.editor.definitionAt(number)
	before, beforeErr := c.editor.definitionAt(number - 1)
	if err = cmp.Or(err, beforeErr); err != nil {
		return err
	}
	if before.Value().Equal(after.Value()) {
		return Conflict("A secret's new value cannot be undone. Type the old one again.")
	}
	const clash = Conflict("That cannot be undone, because the same part of the flow has been changed since.")
	merged, ok := revert(keyed(before), keyed(after), keyed(c.Definition), 0)
	if !ok || c.setKeyed(merged) != nil {
		return clash
	}
	if _, err := flow.Draft(c.Definition, c.editor.registry); err != nil {
		return clash
	}
	var r Revision
	described, err := c.editor.repo.State(revisionsScope, revisionKey(number))
	if err = cmp.Or(err, json.Unmarshal(described, &r)); err != nil {
		return err
	}
	c.Summary = "Undo: " + strings.TrimPrefix(r.Summary, "Redo: ")
	if original, isUndo := strings.CutPrefix(r.Summary, "Undo: "); isUndo {
		c.Summary = "Redo: " + original
	}
	return nil
}

// revert is a three-way merge that takes current from after back to before.
func revert(before, after, current processors.Value, depth int) (merged processors.Value, ok bool) {
	// At this depth lie a thing's properties or its schedule, which are left out while they are empty.
	const settingsDepth = 3
	isObject := func(v processors.Value) bool {
		return v.Shape == processors.Object || v.Shape == processors.Unset && depth == settingsDepth
	}
	switch {
	case before.Equal(after), before.Equal(current):
		return current, true
	case after.Equal(current):
		return before, true
	case !isObject(before) || !isObject(after) || !isObject(current):
		return merged, false
	}
	merged = processors.Value{Shape: processors.Object, Fields: current.Fields}
	previous := ""
	added := slices.DeleteFunc(slices.Clone(after.Fields), func(s processors.Setting) bool { return before.Get(s.Key).Shape != processors.Unset })
	for _, field := range slices.Concat(before.Fields, added) {
		was, is := before.Get(field.Key), merged.Get(field.Key)
		v, ok := revert(was, after.Get(field.Key), is, depth+1)
		if !ok {
			return merged, false
		}
		if is.Shape == processors.Unset && v.Shape != processors.Unset {
			// What comes back takes its old place.
			at := 1 + slices.IndexFunc(merged.Fields, func(s processors.Setting) bool { return s.Key == previous })
			merged.Fields = slices.Insert(slices.Clone(merged.Fields), at, processors.Setting{Key: field.Key, Value: v})
		} else if !v.Equal(is) {
			merged = with(merged, field.Key, v)
		}
		previous = field.Key
	}
	return merged, true
}
