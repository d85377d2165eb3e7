package screen

import (
	"strings"
	"testing"
)

// draw turns a sketch into a screen: | ends a row, === is a rule, and <...> an SGR sequence.
func draw(sketch string) string {
	return strings.NewReplacer("|", "\r\n", "===", strings.Repeat("─", 50), "<", "\x1b[", "m>", "m").Replace(sketch)
}

var screens = []struct {
	name, sketch string
	kind         Kind
	unsent       string
}{
	{"empty box", "❯ an earlier prompt||===|❯\u00a0<7m> <0m>|===|  ? for shortcuts", Claude, ""},
	{"suggestion", "===|❯ <2m>run the tests<0m>|===", Claude, ""},
	{"cursor on a suggestion", "===|❯ <7m>r<0m><2m>un the tests<0m>|===", Claude, ""},
	{"cursor on one letter", "===|❯ <7m>r<0m>|===", Claude, "r"},
	{"coloured suggestion", "===|❯ <2m><38;2;0;22;0m>run<0m>|===", Claude, ""},
	{"true colour", "===|❯ <38;2;9;9;9m>/help<0m>|===", Claude, "/help"},
	{"indexed colour", "===|❯ <48;5;2m>a<38:5:2m><4:2m>b<m>|===", Claude, "ab"},
	{"dim ends", "===|❯ <2m><22m>typed|===", Claude, "typed"},
	{"two rows", "===|❯ one|  two|===", Claude, "one\n  two"},
	{"second row only", "===|❯|  two|===", Claude, "two"},
	{"labelled rule", "─── plan mode ───|❯ hold on|===", Claude, "hold on"},
	{"frame", "╭===╮|│ > hold on    │|│   a bit      │|╰===╯", Claude, "hold on\n   a bit"},
	{"empty frame", "╭===╮|│ >            │|╰===╯", Claude, ""},
	{"shell mode", "===|! |===", Claude, "!"},
	{"no rules", "• Done.||› next thing||  80% context left", Claude, "next thing"},
	{"status line", "===|❯ |===|  kim@elm:~/app$ main", Claude, ""},
	{"Powerline status line", "===|❯ |===|  app \ue0b0 main \ue0b0 5%", Claude, ""},
	{"a dialog's words in the box", "Esc to cancel|===|❯ 1. a|  2. Esc to cancel|===", Claude, "1. a\n  2. Esc to cancel"},

	{"permission", "❯ tidy up||===| Run it?| ❯ 1. Yes|   2. No|| Esc to cancel", Dialog, ""},
	{"menu under a rule", "===|❯ 1. Yes|  2. No", Dialog, ""},
	{"menu on its last choice", "Trust this folder?|  1. Yes|❯ 2. No", Dialog, ""},
	{"picker", "Pick one|❯ small|  large||Enter to select · Esc to cancel", Dialog, ""},
	{"dialog under a box", "===|❯ |===| ❯ 1. Yes|   2. No", Dialog, ""},
	{"framed dialog", "╭===╮|│ Allow?   │|│ ❯ 1. Yes │|│   2. No  │|╰===╯", Dialog, ""},
	{"yes or no", "$ apt install x|Continue? [Y/n] ", Dialog, ""},
	{"password", "$ sudo ls|[sudo] password for kim: ", Dialog, ""},
	{"answered dialog", " ❯ 1. Yes|   2. No| Esc to cancel|kim@elm ~ % ", Shell, ""},

	{"old box", "===|❯ old|===|kim@elm ~ % ", Shell, ""},
	{"old empty box", "===|❯ |===|kim@elm ~ % ls", Shell, "ls"},
	{"blank rows below", "kim@elm:~$ echo 5% # $x|||", Shell, "echo 5% # $x"},
	{"venv", "(venv) kim@elm:~/a$ pytest", Shell, "pytest"},
	{"bare venv", "(base) $ pytest", Shell, "pytest"},
	{"brackets", "[kim@elm app]# ls", Shell, "ls"},
	{"plain bash", "bash-5.2# ls", Shell, "ls"},
	{"macOS bash", "elm:app kim$ ls", Shell, "ls"},
	{"fish", "kim@elm ~/a (main)> ls", Shell, "ls"},
	{"oh-my-zsh", "➜  app git:(main) ✗ ls", Shell, "ls"},
	{"empty oh-my-zsh", "➜  app git:(main) ✗ ", Shell, ""},
	{"one-row Starship", "~/app on main ❯ ls", Shell, "ls"},
	{"Powerline", " kim \ue0b0 ~/app \ue0b0 ls", Shell, "ls"},
	{"wrapped", "kim@elm ~ % echo aaaaaaaaaaaaaaaaaaaaaaa|bbb", Shell, "echo aaaaaaaaaaaaaaaaaaaaaaa\nbbb"},
	{"open quote", "$ echo 'a|> ", Shell, "echo 'a\n>"},
	{"right prompt", "kim@elm ~ %                      12:30:01", Shell, ""},
	{"right prompt and text", "kim@elm ~ % ls                   12:30:01", Shell, "ls"},
	{"dim shell suggestion", "$ <2m>git status<0m>", Shell, ""},
	{"root's shell", "kim@elm ~ % sudo sh|# ls", Shell, "ls"},
	{"comment in output", "kim@elm ~ % tail -f notes|# Heading", Unknown, ""},
	{"output", "$ make|copying: 40% done", Unknown, ""},
	{"nothing", "", Unknown, ""},
}

func TestRead(t *testing.T) {
	for _, s := range screens {
		if got := Read(draw(s.sketch)); got.Kind != s.kind || got.Unsent != s.unsent {
			t.Errorf("%s: got %s %q, want %s %q", s.name, got.Kind, got.Unsent, s.kind, s.unsent)
		}
	}
}

func TestHolds(t *testing.T) {
	line := Read(draw("===|❯ remove a/b|  now<2m> [path]<0m>|==="))
	for text, want := range map[string]bool{
		"remove a/b now": true, "remove a/bnow": true,
		"remove a/ b now": false, "remove a/b": false, "remove a/b now!": false, "": false,
	} {
		if line.Holds(text) != want {
			t.Errorf("Holds(%q) is %v", text, !want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range screens {
		f.Add(draw(s.sketch))
	}
	f.Add("\x1b[" + strings.Repeat("38;2:", 100) + "m\x1b]0;" + strings.Repeat("title", 20_000) + "\a")
	f.Fuzz(func(t *testing.T, above string) {
		Read(above)
		// CAN ends whatever sequence is open.
		if got := Read(above + "    \x18" + draw("<0m>|===|❯ mine|===")); got.Unsent != "mine" {
			t.Errorf("got %+v", got)
		}
	})
}
