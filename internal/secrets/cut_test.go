package secrets

import (
	"strings"
	"testing"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/clip"
	"github.com/lds/lds/sdk/sdktest"
)

func TestAValueThatIsCutShowsNoLongPiece(t *testing.T) {
	masks := new(Masks).with([]needle{{githubKey, maskOf("KEY")}})
	line := "before " + githubKey + " after"
	for at := range len(line) {
		for _, cut := range []string{
			clip.Line(line, at), "…" + line[at:], "…" + clip.Line(line[at:], 12), clip.String(line, at),
		} {
			encoded, _ := sdk.Marshal(cut)
			shown := masks.Text(cut) + string(masks.JSON(encoded))
			for i := range len(githubKey) - minPiece + 1 {
				if strings.Contains(shown, githubKey[i:i+minPiece]) {
					t.Fatalf("%q became %q", cut, shown)
				}
			}
		}
	}
	sdktest.Equal(t, masks.Text(clip.Line(line, 20)), "before [masked:KEY]…")
}

func TestOtherTextBesideACutStays(t *testing.T) {
	masks := new(Masks).with([]needle{{"DB_PASSWORD=postgres", "DB_PASSWORD=" + maskOf("DB_PASSWORD")}})
	const text = "…set DB_PASSWORD… and wait……"
	sdktest.Equal(t, masks.Text(text), text)
}
