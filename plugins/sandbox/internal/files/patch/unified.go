package patch

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

const devNull = "/dev/null"

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// parseUnified reads a unified diff. It passes over words around it, such as a commit's message.
func parseUnified(r *reader, defaultPath string) (files []File, _ error) {
	// afterHunk says that a line of a hunk here would be one that is being dropped.
	afterHunk := false
	lastHunkEnd := 0
	for !r.done() {
		var file File
		var err error
		isGit := strings.HasPrefix(r.peek(0), "diff --git ")
		switch text := r.peek(0); {
		case isGit:
			file, err = r.readGitHeader()
		case r.atFileNames():
			file, err = r.readPlainHeader()
		case strings.HasPrefix(text, "@@") && files == nil && defaultPath != "":
			file.Path = defaultPath
		case strings.HasPrefix(text, "@@") && files == nil:
			err = r.fault(`no file is named; put "--- a/PATH" and "+++ b/PATH" before it`)
		case hasAnyPrefix(text, "diff --cc ", "diff --combined ", "Binary files ", "Submodule "):
			err = r.fault("a merge's combined diff, a binary file or a submodule cannot be patched")
		case text == "-- " || strings.HasPrefix(text, "commit "):
			afterHunk = false // a signature or another commit's message follows
			r.next++
			continue
		case afterHunk && hasAnyPrefix(text, "+", "-", "@@"):
			r.next = lastHunkEnd
			err = r.fault(badHunkLine)
		default:
			r.next++
			continue
		}
		if err == nil {
			err = r.readHunks(&file, isGit)
		}
		if err != nil {
			return nil, err
		}
		files, afterHunk, lastHunkEnd = append(files, file), true, r.next
	}
	return files, nil
}

func (r *reader) atFileNames() bool {
	return strings.HasPrefix(r.peek(0), "--- ") && strings.HasPrefix(r.peek(1), "+++ ")
}

// readFileNames reads the lines --- and +++.
func (r *reader) readFileNames() (from, to string) {
	name := func(prefix string) string {
		text, _ := r.take(prefix)
		text, _, _ = strings.Cut(text, "\t") // a time may follow
		return unquote(strings.TrimSpace(text))
	}
	return name("--- "), name("+++ ")
}

// unquote reads a name that git may have quoted as in C.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// readPlainHeader reads the header of a file that has no "diff --git" line.
func (r *reader) readPlainHeader() (File, error) {
	header := *r
	from, to := r.readFileNames()
	switch {
	case from == "" || to == "" || from == devNull && to == devNull:
		return File{}, header.fault("the file's path is missing")
	case from == devNull:
		return File{Action: Add, Path: strings.TrimPrefix(to, "b/")}, nil
	case to == devNull:
		return File{Action: Delete, Path: strings.TrimPrefix(from, "a/")}, nil
	case !strings.HasPrefix(from, "a/") || !strings.HasPrefix(to, "b/"):
		return File{Path: to}, nil // from may be a backup, such as main.c.orig
	case from[2:] != to[2:]:
		return File{Action: Rename, Path: from[2:], To: to[2:]}, nil
	}
	return File{Path: to[2:]}, nil
}

// readGitHeader reads all from "diff --git" up to the first hunk.
func (r *reader) readGitHeader() (file File, _ error) {
	header := *r
	names, _ := r.take("diff --git ")
	file.Path = sharedName(names)
	for {
		known, err := r.readGitField(&file)
		if err != nil {
			return file, err
		}
		if !known {
			break
		}
	}
	if r.atFileNames() {
		named, err := r.readPlainHeader()
		if err != nil {
			return file, err
		}
		if file.Action == Modify && (named.Action != Rename || file.Path == "") {
			file.Action, file.To = named.Action, named.To
		}
		file.Path = cmp.Or(file.Path, named.Path)
	}
	if file.Path == "" || (file.Action == Rename || file.Action == Copy) && file.To == "" {
		return file, header.fault("it is not clear which file this is about")
	}
	return file, nil
}

// sharedName returns the path that both halves of a "diff --git" line give, or "".
// Each may have a prefix, such as a/ and b/.
func sharedName(names string) string {
	half := len(names) / 2
	if len(names) < 3 || names[half] != ' ' {
		return ""
	}
	from, to := unquote(names[:half]), unquote(names[half+1:])
	if from != to {
		_, from, _ = strings.Cut(from, "/")
		_, to, _ = strings.Cut(to, "/")
	}
	if from != to {
		return ""
	}
	return to
}

var gitField = regexp.MustCompile(`^(index|(?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|` +
	`(?:dis)?similarity index|Binary files|GIT binary) (.*?)\r?$`)

// readGitField reads the next line, if it is one of git's extended header.
func (r *reader) readGitField(file *File) (known bool, _ error) {
	field := gitField.FindStringSubmatch(r.peek(0))
	if field == nil {
		return false, nil
	}
	switch name, value := field[1], field[2]; name {
	case "rename from":
		file.Action, file.Path = Rename, unquote(value)
	case "copy from":
		file.Action, file.Path = Copy, unquote(value)
	case "rename to", "copy to":
		file.To = unquote(value)
	case "deleted file mode":
		file.Action = Delete
	case "new file mode", "new mode":
		if !strings.HasPrefix(value, "100") {
			return true, r.fault(notAFile)
		}
		if name == "new file mode" {
			file.Action = Add
		}
		file.Executable = new(strings.HasPrefix(value, "1007"))
	case "index":
		ids, mode, _ := strings.Cut(value, " ")
		if mode != "" && !strings.HasPrefix(mode, "100") {
			return true, r.fault(notAFile)
		}
		file.oldBlob, _, _ = strings.Cut(ids, "..")
	case "Binary files", "GIT binary":
		if file.Action != Delete {
			return true, r.fault("the content of a binary file cannot be patched")
		}
	}
	r.next++
	return true, nil
}

const notAFile = "a patch cannot make or change a link or a submodule"

// readHunks reads the hunks of one file.
func (r *reader) readHunks(file *File, isGit bool) error {
	for strings.HasPrefix(r.peek(0), "@@") {
		header := *r
		h := r.readUnifiedHunk(isGit)
		if len(h.lines) == 0 {
			return header.fault("the hunk is empty; %s", badHunkLine)
		}
		if file.Action == Add {
			for i := range h.lines {
				h.lines[i].kind = added
			}
			h.atEnd = true
		}
		file.Hunks = append(file.Hunks, h)
	}
	if file.Action == Modify && file.Hunks == nil && file.Executable == nil {
		return r.fault(`a hunk, which starts with "@@", must follow the file's names`)
	}
	return nil
}

// readUnifiedHunk reads one hunk. The counts in its header only settle what a
// line such as "-- " is: a signature, or the removal of "- ".
func (r *reader) readUnifiedHunk(isGit bool) Hunk {
	h := Hunk{start: -1}
	var oldLeft, newLeft int
	if numbers := hunkHeader.FindStringSubmatch(r.peek(0)); numbers != nil {
		first, _ := strconv.Atoi(numbers[1])
		oldLeft, _ = strconv.Atoi(cmp.Or(numbers[2], "1"))
		newLeft, _ = strconv.Atoi(cmp.Or(numbers[3], "1"))
		h.start = first - min(oldLeft, 1)
	}
	r.next++
	counted := 0
	r.readHunkLines(&h, func() bool {
		for _, l := range h.lines[counted:] {
			if l.kind != added {
				oldLeft--
			}
			if l.kind != removed {
				newLeft--
			}
		}
		counted = len(h.lines)
		if r.atFileNames() && strings.HasPrefix(r.peek(2), "@@") {
			return !isGit || oldLeft != 1 || newLeft != 1
		}
		isSignature := r.peek(0) == "-- " && !hasAnyPrefix(r.peek(1), " ", "-", "+", "@@")
		isLastBlank := r.next == len(r.lines)-1 && strings.TrimSpace(r.peek(0)) == ""
		return oldLeft == 0 && newLeft == 0 && (isSignature || isLastBlank)
	})
	return h
}
