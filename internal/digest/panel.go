package digest

// A format understands one tool's output.
type format interface {
	// read reports whether the line is the tool's. The format that claimed a line is offered the next
	// one first, so that what a test prints is not mistaken for another tool's report.
	read(line string) bool
	// end is called once, after the last line.
	end()
}

// panel is every format, reading one command's lines.
type panel struct {
	formats []format
	speaker format // claimed the previous line
}

func newPanel(found *findings) panel {
	return panel{formats: []format{
		&goRace{findings: found}, &goTest{findings: found}, &goPanic{findings: found}, &pytest{findings: found}, &cargo{findings: found},
		&tap{findings: found}, &nodeSpec{findings: found}, &vitest{findings: found}, &jest{findings: found},
		&compiler{findings: found},
	}}
}

// claims reports whether the line is any format's.
func (p *panel) claims(line string) bool {
	first := p.speaker
	if first != nil && first.read(line) {
		return true
	}
	for _, f := range p.formats {
		if f != first && f.read(line) {
			p.speaker = f
			return true
		}
	}
	p.speaker = nil
	return false
}

func (p *panel) end() {
	for _, f := range p.formats {
		f.end()
	}
}
