package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pawl/internal/fspath"
	"pawl/internal/host"
	"pawl/internal/host/install"
	"pawl/internal/project"
	"pawl/internal/text"
)

// siteFlags choose the settings that init and uninstall work on.
type siteFlags struct {
	local, user, dryRun bool
	hosts               []string
}

func (f *siteFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.local, "local", false,
		"for you alone, in this project (Claude Code only)")
	cmd.Flags().BoolVar(&f.user, "user", false, "for you, in every project")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "list the changes and make none")
	addHostFlag(cmd, &f.hosts, text.Wrap(strings.Join(hostNames(), ", ")+" (default claude)", 50, ""))
}

func addHostFlag(cmd *cobra.Command, names *[]string, usage string) {
	cmd.Flags().StringSliceVar(names, "host", nil, usage)
	complete := cobra.FixedCompletions(hostNames(), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("host", complete) // The flag was just added.
}

func hostNames() (names []string) {
	for _, h := range host.All() {
		names = append(names, h.Name)
	}
	return names
}

func namedHosts(names []string) (hosts []*host.Host, err error) {
	for _, name := range names {
		h, err := host.Named(name)
		if err != nil {
			return nil, usageError{err}
		}
		if !slices.Contains(hosts, h) {
			hosts = append(hosts, h)
		}
	}
	return hosts, nil
}

func (f *siteFlags) sites(a *app) (place, []install.Site, error) {
	if f.local && f.user {
		return place{}, nil, usagef("--local and --user exclude each other")
	}
	hosts, err := namedHosts(f.hosts)
	if err != nil {
		return place{}, nil, err
	}
	if len(hosts) == 0 {
		hosts = append(hosts, host.Claude)
	}
	at, err := a.place()
	if err != nil {
		return place{}, nil, err
	}
	scope := install.Project
	if f.local {
		scope = install.Local
	} else if f.user || at.project.Root() == at.home {
		// In the home folder, the project's settings are the user's.
		scope = install.User
	}
	var sites []install.Site
	for _, h := range hosts {
		all := install.Sites(h, at.project.Root(), at.home)
		i := slices.IndexFunc(all, func(s install.Site) bool { return s.Scope == scope })
		if i < 0 {
			return place{}, nil, usagef("%s has no %s settings here: use --user", h.Title, scope)
		}
		sites = append(sites, all[i])
	}
	return at, sites, nil
}

// place is where a setup command runs.
type place struct {
	project *project.Project
	home    string
}

func (a *app) place() (place, error) {
	p, err := project.Here()
	if err != nil {
		return place{}, err
	}
	home, err := os.UserHomeDir()
	return place{p, fspath.Resolve(home)}, err
}

// shorten spells the paths in a message from the project's folder or the user's.
func (at place) shorten(message string) string {
	separator := string(filepath.Separator)
	if at.project.Root() != at.home && at.project.Root() != separator {
		message = strings.ReplaceAll(" "+message, " "+at.project.Root()+separator, " ")[1:]
	}
	return text.Line(strings.ReplaceAll(" "+message, " "+at.home+separator, " ~"+separator)[1:])
}
