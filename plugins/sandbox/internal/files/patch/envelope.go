package patch

import "strings"

// The markers of the "*** Begin Patch" form.
const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	addFile    = "*** Add File:"
	deleteFile = "*** Delete File:"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
	endOfFile  = "*** End of File"
)

func isEnvelopeStart(text string) bool {
	return strings.TrimSpace(text) == beginPatch || hasAnyPrefix(text, addFile, deleteFile, updateFile)
}

// parseEnvelope reads the "*** Begin Patch" form. Several may follow each other.
func parseEnvelope(r *reader) (files []File, _ error) {
	// open says that an end marker is due, and ended that the last marker was one.
	open, ended := false, false
	for !r.done() {
		text := strings.TrimSpace(r.peek(0))
		switch {
		case text == beginPatch || text == endPatch:
			open, ended = text == beginPatch, text == endPatch
			r.next++
		case isEnvelopeStart(r.peek(0)):
			file, err := r.readEnvelopeFile()
			if err != nil {
				return nil, err
			}
			files, ended = append(files, file), false
		case text == "" || ended && !hasAnyPrefix(text, "+", "-", "@@", "***"):
			r.next++
		default:
			return nil, r.fault("%s, and each file with %q, %q or %q", badHunkLine, updateFile, addFile, deleteFile)
		}
	}
	if open {
		r.next--
		return nil, r.fault("the patch may have been cut short, since it does not end with %q", endPatch)
	}
	return files, nil
}

func (r *reader) readEnvelopeFile() (File, error) {
	marker, path, _ := strings.Cut(r.peek(0), ":")
	file := File{Path: strings.TrimSpace(path)}
	if file.Path == "" {
		return file, r.fault("the file's path is missing")
	}
	r.next++
	switch marker + ":" {
	case deleteFile:
		file.Action = Delete
		return file, nil
	case addFile:
		file.Action = Add
		return file, r.readAddedLines(&file)
	}
	if to, ok := r.take(moveTo); ok {
		file.Action, file.To = Rename, strings.TrimSpace(to)
	}
	for {
		before := r.next
		if h := r.readEnvelopeHunk(); len(h.lines) > 0 {
			file.Hunks = append(file.Hunks, h)
		}
		if r.next == before {
			break
		}
	}
	if file.Action == Modify && file.Hunks == nil || file.Action == Rename && file.To == "" {
		return file, r.fault("a hunk, or %q and a path, must follow %q", moveTo, updateFile)
	}
	return file, nil
}

// readAddedLines reads the content of a new file.
func (r *reader) readAddedLines(file *File) error {
	h := Hunk{start: -1}
	r.readHunkLines(&h, func() bool { return hasAnyPrefix(r.peek(0), " ", "-") })
	if hasAnyPrefix(r.peek(0), " ", "-") && strings.TrimSpace(r.peek(0)) != endPatch {
		return r.fault("each line of a new file must start with +")
	}
	for i := range h.lines {
		h.lines[i].kind = added
	}
	r.take(endOfFile)
	file.Hunks = []Hunk{h}
	return nil
}

func (r *reader) readEnvelopeHunk() Hunk {
	h := Hunk{start: -1}
	for strings.HasPrefix(r.peek(0), "@@") {
		// Models sometimes write a unified diff's header here, whose last words are no whole line.
		isUnified := hunkHeader.MatchString(r.peek(0))
		anchor, _ := r.take("@@")
		anchor = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(anchor), "@@"))
		if anchor != "" && !isUnified {
			h.anchors = append(h.anchors, anchor)
		}
	}
	r.readHunkLines(&h, func() bool { return r.next == len(r.lines)-1 && strings.TrimSpace(r.peek(0)) == endPatch })
	if _, ok := r.take(endOfFile); ok {
		h.atEnd = true
	}
	// With nothing to place them by, added lines go to the end.
	h.atEnd = h.atEnd || h.anchors == nil && len(h.side(added)) == 0
	return h
}
