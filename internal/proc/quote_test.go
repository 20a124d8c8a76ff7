package proc

import "testing"

func TestQuoteWindows(t *testing.T) {
	for word, want := range map[string]string{
		`C:\bin\pawl.exe`:           `C:\bin\pawl.exe`,
		`C:/Program Files/pawl.exe`: `"C:/Program Files/pawl.exe"`,
		``:                          `""`,
		`a&b`:                       `"a&b"`,
		`say "hi" & go`:             `"say ""hi"" & go"`,
		`my dir\`:                   `"my dir\\"`,
		`a\"b`:                      `"a\\""b"`,
		`%PATH%`:                    `""^%"PATH"^%""`,
	} {
		if got := quoteWindows(word); got != want {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
}

func TestCmdExeGetsTheLineAsTyped(t *testing.T) {
	got := cmdExeLine(`C:\Win dows\cmd.exe`, `"my tool" a && b`)
	if want := `"C:\Win dows\cmd.exe" /d /s /c ""my tool" a && b"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
