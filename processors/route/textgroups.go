package route

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/charset"
	"github.com/weirflow/weir/processors/internal/spill"
	"github.com/weirflow/weir/processors/internal/textual"
)

const (
	// maxGroups and maxKeyBytes bound the memory of a commit, which holds all groups of an input.
	maxGroups                   = 100_000
	maxKeyBytes processors.Size = 64 << 20
	// openGroups is how many are written as their lines come. The lines of the others are sorted first.
	openGroups = 16
	sortBudget = 64 << 20
)

// groups collects the lines that RouteText has for each relationship and group.
type groups struct {
	session processors.Session
	parent  *flowfile.FlowFile
	charset processors.Charset

	files    []*flowfile.FlowFile
	open     []textual.Output
	byKey    map[string]int
	key      []byte
	keyBytes processors.Size
	sorter   *spill.Sorter
	isSent   bool
}

func newGroups(s processors.Session, parent *flowfile.FlowFile, set processors.Charset) *groups {
	return &groups{session: s, parent: parent, charset: set, byKey: map[string]int{}}
}

func (g *groups) add(route string, group []string, line []byte) error {
	i, err := g.find(route, group)
	switch {
	case err != nil:
		return err
	case i < openGroups:
		_, _ = g.open[i].Write(line)
		return nil
	case g.sorter == nil:
		g.sorter = spill.NewSorter(g.session.TempDir(), sortBudget)
	}
	return g.sorter.Add(binary.BigEndian.AppendUint32(g.key[:0], uint32(i)), line) //nolint:gosec // It is below maxGroups.
}

// find returns the position of a group, which it starts if it is new.
func (g *groups) find(route string, group []string) (int, error) {
	// No text holds this byte, or the group is refused below.
	g.key = append(g.key[:0], route...)
	for _, value := range group {
		g.key = append(append(g.key, 0xff), value...)
	}
	if i, isKnown := g.byKey[string(g.key)]; isKnown {
		return i, nil
	}
	name := strings.Clone(strings.Join(group, ", "))
	if g.keyBytes += processors.Size(len(g.key)); len(g.files) == maxGroups || g.keyBytes > maxKeyBytes {
		return 0, fmt.Errorf("there are more than %s groups, or their values take %s; group by less, or use SplitText first", humanize.Comma(maxGroups), maxKeyBytes)
	} else if !utf8.ValidString(name) {
		return 0, errors.New("its group does not decode; set characterSet to the text's encoding, such as Windows-1252 or GBK")
	}
	f := g.session.Create(g.parent)
	f.Set(textRoute, route)
	f.Set(textGroup, name)
	g.byKey[string(g.key)], g.files = len(g.files), append(g.files, f)
	if len(g.open) < openGroups {
		g.open = append(g.open, g.write(f))
	}
	return len(g.files) - 1, nil
}

func (g *groups) write(f *flowfile.FlowFile) textual.Output {
	const size = 4 << 10
	return textual.NewOutput(charset.Encode(g.session.Write(f), g.charset.Encoding, characterSet), min(textual.BufferFor(g.parent), size))
}

func (g *groups) send(ctx context.Context) (err error) {
	for _, out := range g.open {
		if err := out.Close(); err != nil {
			return err
		}
	}
	if g.sorter != nil {
		if err := g.writeSorted(ctx); err != nil {
			return err
		}
	}
	for _, f := range g.files {
		g.session.Transfer(f, f.Get(textRoute))
	}
	g.isSent = true
	return nil
}

func (g *groups) writeSorted(ctx context.Context) error {
	f := g.files[openGroups]
	out := g.write(f)
	err := g.sorter.Each(ctx, func(position, line []byte) error {
		if next := g.files[binary.BigEndian.Uint32(position)]; next != f {
			if err := out.Close(); err != nil {
				return err
			}
			f, out = next, g.write(next)
		}
		_, err := out.Write(line)
		return err
	})
	if err != nil {
		return err
	}
	return out.Close()
}

// close discards the groups unless they are sent.
func (g *groups) close() {
	if g.sorter != nil {
		g.sorter.Close()
	}
	for i := 0; !g.isSent && i < len(g.files); i++ {
		g.session.Drop(g.files[i])
	}
}
