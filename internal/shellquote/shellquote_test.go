package shellquote

import (
	"os/exec"
	"testing"
)

func TestTheShellReadsTheWordBack(t *testing.T) {
	for _, text := range []string{"", "a b", "it's", `$(echo x) "y" \`, "two\nlines", "*"} {
		got, err := exec.Command("sh", "-c", "printf %s "+Word(text)).Output()
		if err != nil || string(got) != text {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	}
}

func TestOnlyArgumentsThatNeedQuotesGetThem(t *testing.T) {
	got := Arguments([]string{"--hosts=a.test,localhost:80", "--hosts=*.test", "", "~", "=ls", "a\n"})
	if want := "--hosts=a.test,localhost:80 '--hosts=*.test' '' '~' '=ls' 'a\n'"; got != want {
		t.Errorf("got %s", got)
	}
}
