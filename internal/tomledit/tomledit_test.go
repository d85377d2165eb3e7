package tomledit

import (
	"reflect"
	"strings"
	"testing"
)

var dirs = []string{"recipes", "dirs"}

// In each layout, « and » enclose what appending "/new" to recipes.dirs inserts.
var layouts = []string{
	"«[recipes]\ndirs = [\"/new\"]\n»",
	"\ufeff«[recipes]\ndirs = [\"/new\"]\n»",
	"# mine\r\n[pack]\r\nkeep = []«\r\n[recipes]\r\ndirs = [\"/new\"]\r\n»",
	"a = 1\n«\n[recipes]\ndirs = [\"/new\"]\n»",
	"[[a]]\nrecipes.dirs = 1\n«\n[recipes]\ndirs = [\"/new\"]\n»",
	"\ufeff[ \"recipes\" ] # here«\ndirs = [\"/new\"]»\n[pack]\ndirs = 1\n",
	"[recipes]\nx = '''\na\n''' # long«\ndirs = [\"/new\"]»",
	"[recipes]\ndirs   = [«\"/new\"» ] # none\n",
	"[recipes]\ndirs = ['/a]#'«, \"/new\"»] # [x]\n",
	"[recipes]\r\ndirs = [\r\n\t'/a', # first«\r\n\t\"/new\",»\r\n]\r\n",
	"[recipes]\ndirs = [\n  '/a'«,» # first«\n  \"/new\"»\n]\n",
	"x = '''\n[recipes]\n'''\nrecipes.dirs = ['/a'«, \"/new\"»]\n",
	"«recipes.dirs = [\"/new\"]\n»recipes.dotenv = true\n",
	"recipes = {« dirs = [\"/new\"],» dotenv = true }\n",
	"recipes = {«dirs = [\"/new\"]»}\n",
	"recipes = { dirs = ['/a'«, \"/new\"»] }\n",
}

func without(layout string) (text string) {
	for part := range strings.SplitSeq(layout, "»") {
		kept, _, _ := strings.Cut(part, "«")
		text += kept
	}
	return text
}

func parse(t *testing.T, text string) *Document {
	t.Helper()
	d, err := Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return d
}

func values(t *testing.T, d *Document) (all map[string]any) {
	t.Helper()
	if err := d.Decode(&all); err != nil {
		t.Fatal(err)
	}
	return all
}

// takeBack undoes an Append to recipes.dirs that was made to the document before.
func takeBack(t *testing.T, d, before *Document) {
	t.Helper()
	var err error
	if array, ok := before.find(dirs); ok {
		err = d.Remove(dirs, len(array.items))
	} else {
		err = d.Delete(dirs)
	}
	if _, had := values(t, before)["recipes"]; err == nil && !had {
		err = d.Delete(dirs[:1])
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	for _, layout := range layouts {
		before, d := parse(t, without(layout)), parse(t, without(layout))
		err := d.Append(dirs, Quote("/new"))
		if want := strings.NewReplacer("«", "", "»", "").Replace(layout); err != nil || d.String() != want {
			t.Fatalf("%q: got %q, %v", layout, d, err)
		}
		takeBack(t, d, before)
		if d.String() != before.String() {
			t.Errorf("%q: taking it back gave %q", layout, d)
		}
	}
}

func TestSet(t *testing.T) {
	for _, c := range []struct{ text, key, want string }{
		{"a = 'x' # mine\n", "a", "a = true # mine\n"},
		{"# mine\n[t]\nb = 1\n", "a", "a = true\n# mine\n[t]\nb = 1\n"},
		{"b = 1\n\n[t]\n", "a", "b = 1\na = true\n\n[t]\n"},
		{"[t.u]\nb = 1\n", "t a", "[t.u]\nb = 1\n\n[t]\na = true\n"},
		{"t = { u = { b = 1 } }", "t u a", "t = { u = { a = true, b = 1 } }"},
		{"", "t /x.y a", "[t.\"/x.y\"]\na = true\n"},
	} {
		d := parse(t, c.text)
		key := strings.Fields(c.key)
		if err := d.Set(key, "true"); err != nil || d.String() != c.want {
			t.Errorf("%q became %q: %v", c.text, d, err)
		}
		if literal, _ := d.Literal(key); literal != "true" {
			t.Errorf("%q: the value is %q", d, literal)
		}
	}
}

func TestAnEditThatCannotBeMadeChangesNothing(t *testing.T) {
	for _, text := range []string{"recipes = 1", "recipes.dirs = 'x'", "recipes.dirs = [[1]]", "[recipes.dirs]"} {
		if d := parse(t, text); d.Append(dirs, "1") == nil || d.String() != text {
			t.Errorf("%q became %q", text, d)
		}
	}
}

// FuzzAppend checks that an item that is added and taken back leaves every value as it was.
func FuzzAppend(f *testing.F) {
	for _, layout := range layouts {
		f.Add(without(layout))
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse(text)
		if err != nil || strings.Contains(text, "nan") || d.Append(dirs, Quote("/new")) != nil {
			return
		}
		before := parse(t, text)
		takeBack(t, d, before)
		if !reflect.DeepEqual(values(t, d), values(t, before)) {
			t.Errorf("%q became %q", text, d)
		}
	})
}
