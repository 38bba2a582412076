package excel

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/names"
)

const (
	// maxHeld bounds the memory for what all sheets share, which is mostly their distinct texts.
	maxHeld = 512 << 20
	// entrySize is about what an item of a list takes beside its text.
	entrySize = 32
)

// A workbook is what must be known to make sense of a sheet's cells.
type workbook struct {
	*archive
	sheets  []sheetRef
	strings []string
	styles  []style
	// epoch is the day, since 1970, that has the serial number 0.
	epoch int64
	held  int
}

type sheetRef struct {
	name, part string
	hidden     bool
}

// A link is a relationship from one part to another. Its kind is the last word of its type.
type link struct{ kind, part string }

func (w *workbook) hold(size int) error {
	if w.held += size + entrySize; w.held > maxHeld {
		return fmt.Errorf("the workbook's shared texts and styles take more than %d MB; split it, or save it as CSV", maxHeld>>20)
	}
	return nil
}

func readWorkbook(a *archive) (*workbook, error) {
	w := &workbook{archive: a, epoch: epoch1900}
	if a.has("content.xml") && a.has("mimetype") {
		return nil, errors.New("this is an OpenDocument file; save it as .xlsx")
	}
	_, main, err := w.readLinks("")
	switch book := main["officeDocument"]; {
	case err != nil:
		return nil, err
	case strings.HasSuffix(book, ".bin"):
		return nil, errors.New("this is a binary .xlsb file; save it as .xlsx")
	case book != "":
		err = w.read(book)
	}
	if err == nil && len(w.sheets) == 0 {
		err = errors.New("this is a zip file, but not an Excel workbook; unpack it first")
	}
	return w, err
}

// readLinks returns a part's links by their id, and the first part of each kind.
func (w *workbook) readLinks(from string) (byID map[string]link, byKind map[string]string, err error) {
	folder, name := path.Split(from)
	byID, byKind = map[string]link{}, map[string]string{}
	if name = folder + "_rels/" + name + ".rels"; !w.has(name) {
		return byID, byKind, nil
	}
	return byID, byKind, w.each(name, func(p *part) error {
		target := strings.ReplaceAll(p.attribute("Target"), `\`, "/")
		if !path.IsAbs(target) {
			target = path.Join("/", folder, target)
		}
		id, l := p.attribute("Id"), link{path.Base(p.attribute("Type")), target[1:]}
		byID[id], byKind[l.kind] = l, cmp.Or(byKind[l.kind], l.part)
		return w.hold(len(id) + len(p.attribute("Type")) + len(l.part) + 4*entrySize)
	})
}

func (w *workbook) read(book string) error {
	links, parts, err := w.readLinks(book)
	if err != nil {
		return err
	}
	err = w.each(book, func(p *part) error {
		if flag := p.attribute("date1904"); p.is("workbook", "workbookPr") && (flag == "1" || flag == "true") {
			w.epoch = epoch1904
		}
		if !p.is("sheets", "sheet") {
			return nil
		}
		name := unescape(p.attribute("name"))
		switch l, found := links[p.attribute("id")]; {
		case !found && p.attribute("id") != "":
			return damaged(fmt.Errorf("it lacks the sheet %q", name))
		case l.kind == "worksheet":
			state := p.attribute("state")
			w.sheets = append(w.sheets, sheetRef{name, l.part, state == "hidden" || state == "veryHidden"})
		}
		return w.hold(len(name) + entrySize)
	})
	// Some programs link to parts that they had no need to write.
	if name := parts["styles"]; err == nil && w.has(name) {
		err = w.readStyles(name)
	}
	if name := parts["sharedStrings"]; err == nil && w.has(name) {
		err = w.each(name, w.addString)
	}
	return err
}

func (w *workbook) addString(p *part) error {
	if !p.is("sst", "si") {
		return nil
	}
	text := p.richText()
	w.strings = append(w.strings, text)
	return w.hold(len(text))
}

func (w *workbook) readStyles(name string) error {
	custom := map[int]style{}
	var ids []int
	err := w.each(name, func(p *part) error {
		switch id, _ := strconv.Atoi(p.attribute("numFmtId")); {
		case p.is("numFmts", "numFmt"):
			custom[id] = styleOfFormat(p.attribute("formatCode"))
			return w.hold(len(custom[id].code))
		case p.is("cellXfs", "xf"):
			ids = append(ids, id)
			return w.hold(0)
		}
		return nil
	})
	for _, id := range ids {
		s, found := custom[id]
		if !found {
			s = builtInStyle(id)
		}
		w.styles = append(w.styles, s)
	}
	return err
}

// choose returns the named sheets, or all that are not hidden. As in Excel, names have no case.
func (w *workbook) choose(wanted []string) (chosen []sheetRef, err error) {
	if len(wanted) == 0 {
		if chosen = slices.DeleteFunc(slices.Clone(w.sheets), func(s sheetRef) bool { return s.hidden }); len(chosen) == 0 {
			err = fmt.Errorf("all sheets are hidden; name one, such as %q, in an ExcelReader's requiredSheets", w.sheets[0].name)
		}
		return chosen, err
	}
	all := make([]string, len(w.sheets))
	for i, s := range w.sheets {
		all[i] = s.name
	}
	for _, name := range wanted {
		i := slices.Index(all, name)
		if i < 0 {
			i = slices.IndexFunc(all, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name)) })
		}
		if i < 0 {
			nearest, _ := names.Nearest(name, all)
			return nil, fmt.Errorf("the workbook has no sheet %q; the nearest is %q", name, nearest)
		}
		if !slices.Contains(chosen, w.sheets[i]) {
			chosen = append(chosen, w.sheets[i])
		}
	}
	return chosen, nil
}
