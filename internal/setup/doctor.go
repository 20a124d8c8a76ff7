package setup

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/proc"
	"pawl/internal/project"
	"pawl/plugin"
)

// Level is how much a finding matters.
type Level string

// The levels. Fail and ToDo mean that a gate would not fire; a ToDo is a step that pawl cannot take
// for the user.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	ToDo Level = "todo"
	Fail Level = "fail"
)

// Finding is one line of a report.
type Finding struct {
	Level Level  `json:"level"`
	Text  string `json:"text"`
	Fix   string `json:"fix,omitzero"`
}

// Section holds the findings about one installation, or about the project.
type Section struct {
	Title    string    `json:"title"`
	Path     string    `json:"path,omitzero"`
	Findings []Finding `json:"findings"`
}

// Has reports whether the section holds a finding of one of the levels.
func (s Section) Has(levels ...Level) bool {
	return slices.ContainsFunc(s.Findings, func(f Finding) bool {
		return slices.Contains(levels, f.Level)
	})
}

// Report is what doctor found.
type Report []Section

// Has reports whether any section holds a finding of one of the levels.
func (r Report) Has(levels ...Level) bool {
	return slices.ContainsFunc(r, func(s Section) bool { return s.Has(levels...) })
}

// Doctor examines every installation for the hosts, or for any host if none is named, and then the
// project.
func Doctor(ctx context.Context, p *project.Project, home string, hosts []*host.Host) Report {
	var report Report
	for _, h := range host.All() {
		named := slices.Contains(hosts, h)
		if len(hosts) > 0 && !named {
			continue
		}
		sections := examineHost(ctx, p, install.InForce(h, p.Root(), home))
		if len(sections) == 0 && named {
			sections = Report{notInstalled(install.Sites(h, p.Root(), home)[0])}
		}
		report = append(report, sections...)
	}
	if len(report) == 0 {
		report = Report{notInstalled(install.Sites(host.Claude, p.Root(), home)[0])}
	}
	here := examineProject(ctx, p, home)
	here.Findings = append(here.Findings, examineRecords(p)...)
	return append(report, here)
}

// notInstalled also says if init would refuse the site that it suggests.
func notInstalled(site install.Site) Section {
	const problem = "pawl's hooks are not installed, for this project or for you."
	findings := []Finding{{Fail, problem, Command("init", site)}}
	if _, err := site.Read(); err != nil {
		unreadable := Finding{Fail, site.File() + ": " + err.Error(), "Mend it first."}
		findings = append(findings, unreadable)
	}
	return Section{Title: site.Host.Title, Findings: findings}
}

// Command is the command line that runs init or uninstall for a site.
func Command(verb string, site install.Site) string {
	command := proc.Self() + " " + verb
	if site.Scope != install.Project {
		command += " --" + string(site.Scope)
	}
	if site.Host != host.Claude {
		command += " --host " + site.Host.Name
	}
	return command
}

// examineHost turns one installation's faults into warnings where another of the
// same host works, or would once the user has taken their steps.
func examineHost(ctx context.Context, p *project.Project, sites []install.Site) (sections Report) {
	var unreadable Report
	for _, site := range sites {
		if section, found := examineSite(ctx, p, site); found {
			sections = append(sections, section)
		} else if section.Has(Fail) {
			unreadable = append(unreadable, section)
		}
	}
	user := sites[len(sites)-1]
	if user.Host == host.Claude &&
		slices.Contains(install.ClaudePlugins(user.Project, user.Home), "pawl") {
		sections = append(sections, examinePlugin(ctx, p, user))
	}
	works := slices.ContainsFunc(sections, func(s Section) bool { return !s.Has(Fail, ToDo) })
	sound := slices.ContainsFunc(sections, func(s Section) bool { return !s.Has(Fail) })
	sections = append(sections, unreadable...)
	for _, section := range sections {
		for i, finding := range section.Findings {
			if sound && finding.Level == Fail || works && finding.Level == ToDo {
				section.Findings[i].Level = Warn
			}
		}
	}
	return sections
}

// examineSite reports whether the site holds hooks of pawl's. If its file does not parse but
// mentions pawl, the section says so.
func examineSite(ctx context.Context, p *project.Project, site install.Site) (Section, bool) {
	section := Section{Title: fmt.Sprintf("%s, %s", site.Host.Title, site.Scope), Path: site.File()}
	settings, err := site.Read()
	if err != nil {
		if bytes.Contains(settings.Data, []byte("pawl")) {
			fix := "Mend it, then run " + Command("init", site)
			section.Findings = []Finding{{Fail, "No hook in this file can run: " + err.Error(), fix}}
		}
		return section, false
	}
	if len(settings.Own()) == 0 {
		return section, false
	}
	section.Findings = examineHooks(ctx, p, settings)
	return section, true
}

func examinePlugin(ctx context.Context, p *project.Project, site install.Site) Section {
	data, _ := plugin.Files.ReadFile("hooks/hooks.json") // A test keeps it embedded and valid.
	settings, _ := site.Parse(data)
	return Section{Title: site.Host.Title + ", plugin", Findings: examineHooks(ctx, p, settings)}
}
