package parallel

import (
	"fmt"
	"strings"

	"pawl/internal/text"
)

// shownSteps is what fits a screen. --json has the rest.
const shownSteps = 6

// page gathers lines that fit the screen. Everything put on it is made safe to show.
type page struct{ strings.Builder }

// line cuts what does not fit.
func (p *page) line(format string, args ...any) {
	line := []rune(strings.TrimRight(text.Line(fmt.Sprintf(format, args...)), " "))
	if len(line) > text.Columns {
		line = append(line[:text.Columns-1], '…')
	}
	p.WriteString(string(line) + "\n")
}

// paragraph wraps what does not fit, and hangs it after a label.
func (p *page) paragraph(label, s string) {
	p.WriteString(text.Hang(label, text.Line(s), text.Columns))
}

func (p *page) notes(notes []string) {
	for _, note := range notes {
		p.paragraph("", note)
	}
}

func (p *page) next(steps []Step) {
	p.WriteString("\nNext:\n" + StepsText(steps))
}

// StepsText shows the first few steps, each above its command.
func StepsText(steps []Step) string {
	var p page
	if len(steps) > shownSteps {
		p.line("  (the first %d of %d)", shownSteps, len(steps))
	}
	for _, step := range steps[:min(len(steps), shownSteps)] {
		p.paragraph("  ", step.Why)
		p.WriteString("    " + step.Command + "\n")
	}
	return p.String()
}
