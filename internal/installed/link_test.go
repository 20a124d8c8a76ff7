package installed

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pawl/internal/testkit"
)

// The workspace's test reaches its own package by name, by its program, and through a
// fetched package, which looks for it from its own real folder. It also fills a cache.
func nodeWorkspace(protocol string) map[string]string {
	return map[string]string{
		"package.json":        `{"name": "shop", "private": true, "workspaces": ["packages/*"]}`,
		"pnpm-workspace.yaml": "packages: [packages/*]\n",
		"packages/rates/package.json": `{"name": "@shop/rates", "version": "1.0.0",
			"bin": {"rates": "cli.js"}}`,
		"packages/rates/index.js": "module.exports = '" + oldRate + "'",
		"packages/rates/cli.js":   "#!/usr/bin/env node\nconsole.log(require('.'))",
		"packages/app/package.json": `{"name": "app", "version": "1.0.0",
			"scripts": {"test": "node test.js && rates"},
			"dependencies": {"@shop/rates": "` + protocol + `", "loader": "file:../../loader.tgz"}}`,
		"packages/app/test.js": `const fs = require('fs')
			console.log(require('@shop/rates'), require('loader')('@shop/rates'))
			fs.mkdirSync('../../node_modules/.cache', {recursive: true})
			fs.writeFileSync('../../node_modules/.cache/entry', __dirname)`,
		"../package/package.json": `{"name": "loader", "version": "1.0.0"}`,
		"../package/index.js":     "module.exports = name => require(name)",
	}
}

func TestNodeWorkspacesLeadIntoTheCopy(t *testing.T) {
	for tool, how := range map[string]struct{ protocol, install string }{
		"npm":  {"*", "npm install --offline --no-audit"},
		"pnpm": {"workspace:*", "pnpm install --offline --shamefully-hoist"},
		"yarn": {"*", "yarn install --offline"},
	} {
		t.Run(tool, func(t *testing.T) {
			c := newCheckout(t, nodeWorkspace(how.protocol), tool+" --version")
			c.run("chmod +x packages/rates/cli.js && tar czf loader.tgz -C .. package")
			c.run(how.install)
			c.proveOld("packages/rates/index.js", "cd packages/app && "+tool+" run test")

			mark := Mark(c.Root, c.Path("packages/app"))
			testkit.Must(t, os.RemoveAll(c.Path("node_modules")))
			c.run(how.install)
			if Mark(c.Root, c.Path("packages/app")) == mark {
				t.Error("installing again left the mark as it was")
			}
			if _, err := c.link(); !errors.Is(err, ErrChanged) {
				t.Errorf("after installing again, Link gave %v", err)
			}
		})
	}
}

func TestAWorktreeUsesThePackagesAboveIt(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"../node_modules/say/index.js": "module.exports = console.log",
		"package.json":                 "{}",
		"test.js":                      "require('say')('" + oldRate + "')",
	}, "node --version")
	c.proveOld("test.js", "node test.js")
}

func TestPathsIntoTheWorkTreeLeadIntoTheCopy(t *testing.T) {
	for name, how := range map[string]struct{ setUp, command string }{
		"an absolute link":       {`ln -s "$PWD/src" link`, "cat link/rate"},
		"a link that comes back": {`ln -s ../shop/src link`, "cat link/rate"},
		"a link through another": {`ln -s shop/src ../alias && ln -s ../alias link`, "cat link/rate"},
		"a local file":           {`echo "FILE=$PWD/src/rate" >.env`, `. ./.env && cat "$FILE"`},
		"a variable":             {"true", `cat "$SHOP_SOURCES/rate"`},
		"a search path":          {"true", `cat "${NODE_PATH#*:}/rate"`},
		"a linked program":       {`chmod +x src/show; mkdir ../bin; ln -s "$PWD/src/show" ../bin/tool`, "tool"},
		"the PATH":               {"chmod +x src/show", "show"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, map[string]string{
				"src/rate": oldRate,
				"src/show": "#!/bin/sh\ncat \"$(dirname \"$(realpath \"$0\")\")/rate\"",
			})
			t.Setenv("SHOP_SOURCES", c.Path("src"))
			t.Setenv("NODE_PATH", "lib:"+c.Path("src"))
			t.Setenv("PATH", c.Path("src")+":"+c.Path("../bin")+":"+os.Getenv("PATH"))
			c.run(how.setUp)
			c.proveOld("src/rate", how.command)
		})
	}
}

func TestBuildOutputComesAlongOnlyIfItIsOldAndMovable(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"a/dist/rate": oldRate, "b/dist/rate": oldRate, "a/source": "", "b/source": "",
	})
	c.Write("build/CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL="+c.Root)
	c.begin()
	c.raiseRate("b/dist/rate")
	c.Write("added", "")
	testkit.Must(t, os.Rename(c.Path("a/source"), c.Path("a/renamed")))
	_, err := c.link()
	testkit.Must(t, err)
	for name, want := range map[string]bool{
		"a/dist/rate": true, "b/dist": false, "build": false, "added": false, "a/renamed": false,
	} {
		if has(c.copy, name) != want {
			t.Errorf("the copy has %s: %v", name, !want)
		}
	}
	testkit.Write(t, filepath.Join(c.copy, "build/made by the run"), "")
	if got := LeftOut(c.copy); !slices.Equal(got, []string{"b/dist"}) {
		t.Errorf("left out: %q", got)
	}
}

func TestWhatCannotBeMadeSureIsRefused(t *testing.T) {
	for name, how := range map[string]struct {
		setUp, turn string
		want        error
	}{
		"a package patched by hand": {"true", "echo >>node_modules/dep/index.js", ErrChanged},
		"an install deep in the tree": {
			"mkdir -p a/b/c/node_modules && touch a/b/c/x",
			"touch -t 200001010000 a/b/c/node_modules/.package-lock.json", ErrChanged,
		},
		"an edit to a linked neighbour": {"ln -s ../../lib node_modules", "echo >>../lib/a", ErrChanged},
		"an edit to a replaced module": {
			"echo 'replace lib => ../lib' >go.mod", "echo >>../lib/a", ErrChanged,
		},
		"an edit to a crate outside": {
			`echo 'lib = { path = "../lib" }' >Cargo.toml`, "echo >>../lib/a", ErrChanged,
		},
		"a go.work outside":   {"touch go.mod ../go.work", "true", ErrUnsupported},
		"an injected package": {"mkdir -p node_modules/.pnpm/a@file+a", "true", ErrUnsupported},
		"Yarn's global cache": {
			`echo '"packageLocation": "../.yarn/a.zip"' >.pnp.cjs`, "true", ErrUnsupported,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, map[string]string{"node_modules/dep/index.js": "", "../lib/a": ""})
			c.run(how.setUp)
			c.begin()
			c.run(how.turn)
			if _, err := c.link(); !errors.Is(err, how.want) {
				t.Errorf("got %v, want %v", err, how.want)
			}
		})
	}
}

func TestGoModulesOutsideAndInside(t *testing.T) {
	const requires = "module shop\ngo 1.21\nrequire (\nrates v0.0.0\nsay v0.0.0\n)\n"
	for name, manifests := range map[string]map[string]string{
		"replace": {"go.mod": requires + "replace say => ../say\nreplace rates => ROOT/rates\n"},
		"go.work": {
			"go.mod":  "module shop\ngo 1.21\n",
			"go.work": "go 1.21\n// see /docs\nuse (\n\t.\n\t../say\n\t../shop/rates\n)\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, map[string]string{
				"../say/go.mod":  "module say\ngo 1.21\n",
				"../say/say.go":  "package say\nfunc It(s string) { println(s) }",
				"rates/go.mod":   "module rates\ngo 1.21\n",
				"rates/rates.go": "package rates\nconst Tax = \"" + oldRate + "\"",
				"main.go":        "package main\nimport (\"rates\"; \"say\")\nfunc main() { say.It(rates.Tax) }",
			}, "go version")
			for file, content := range manifests {
				c.Write(file, strings.ReplaceAll(content, "ROOT", c.Root))
			}
			c.proveOld("rates/rates.go", "go run -trimpath .")
		})
	}
}

func TestCargoReusesFetchedCratesAndNothingElse(t *testing.T) {
	for _, variable := range []string{"UNUSED", "CARGO_TARGET_DIR"} {
		t.Run(variable, func(t *testing.T) {
			c := newCheckout(t, map[string]string{
				"../crates/say/Cargo.toml":           "[package]\nname = 'say'\nversion = '1.0.0'\n",
				"../crates/say/build.rs":             "fn main() {}",
				"../crates/say/src/lib.rs":           `pub fn it(s: &str) { println!("{}", s) }`,
				"../crates/say/.cargo-checksum.json": `{"files": {}}`,
				"../.cargo/config.toml": "[source.crates-io]\nreplace-with = 'local'\n" +
					"[source.local]\ndirectory = 'crates'\n",
				"Cargo.toml": "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n" +
					"[dependencies]\nsay = '1'\n",
				"src/main.rs": `fn main() { say::it("` + oldRate + `") }`,
			}, "cargo --version")
			t.Setenv(variable, c.Path("../shared"))
			c.run("cargo generate-lockfile --offline")
			output := c.proveOld("src/main.rs", "cargo run --offline")
			if strings.Contains(output, "Compiling say") {
				t.Errorf("the fetched crate was built again:\n%s", output)
			}
			if output := c.run("cargo run --offline"); !strings.Contains(output, newRate) {
				t.Errorf("the work tree now runs the old code:\n%s", output)
			}
		})
	}
}

func TestComposersAutoloaderLeadsIntoTheCopy(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"composer.json": `{"autoload": {"psr-4": {"Shop\\": "src/"}}, "require": {"shop/say": "*"},
			"repositories": [{"type": "path", "url": "say"}, {"packagist.org": false}]}`,
		"say/composer.json": `{"name": "shop/say", "version": "1.0", "autoload": {"files": ["a.php"]}}`,
		"say/a.php":         "<?php echo __DIR__, ' ';",
		"src/Tax.php":       "<?php namespace Shop; class Tax { const RATE = '" + oldRate + "'; }",
		"test.php":          `<?php require 'vendor/autoload.php'; echo Shop\Tax::RATE;`,
	}, "composer --version")
	c.run("composer install")
	output := c.proveOld("src/Tax.php", "php test.php")
	if !strings.Contains(output, c.copy+"/say") {
		t.Errorf("the linked package is not the copy's: %s", output)
	}
}

func TestBundlersGemsAreUsedWithTheCopysCode(t *testing.T) {
	gemspec := func(name string) string {
		return "Gem::Specification.new('" + name + "', '1.0') { |s| s.summary = 'a'; " +
			"s.author = 'a'; s.files = ['lib/" + name + ".rb'] }"
	}
	c := newCheckout(t, map[string]string{
		"../say/say.gemspec":  gemspec("say"),
		"../say/lib/say.rb":   "def say(text) puts text end",
		"rates/rates.gemspec": gemspec("rates"),
		"rates/lib/rates.rb":  "RATE = '" + oldRate + "'",
		"test.rb":             "require 'say'; require 'rates'; say RATE",
		"Gemfile":             "gem 'say'\ngem 'rates', path: 'rates'\n",
		".bundle/config":      "---\nBUNDLE_PATH: \"vendor/bundle\"\n",
		"vendor/cache/.keep":  "",
	}, "bundle --version")
	c.run("(cd ../say && gem build -o ../shop/vendor/cache/say-1.0.gem) && bundle install --local")
	c.proveOld("rates/lib/rates.rb", "bundle exec ruby test.rb")
}

func TestMixBuildsInTheCopy(t *testing.T) {
	project := func(name, deps string) string {
		return "defmodule " + name + ".MixProject do\nuse Mix.Project\ndef project, do: [app: :" +
			strings.ToLower(name) + ", version: \"1.0.0\", deps: [" + deps + "]]\nend"
	}
	c := newCheckout(t, map[string]string{
		"../say/mix.exs":    project("Say", ""),
		"../say/lib/say.ex": "defmodule Say do\ndef it(text), do: IO.puts(text)\nend",
		"lib/shop.ex":       "defmodule Shop do\ndef rate, do: \"" + oldRate + "\"\nend",
	}, "mix --version")
	c.Write("mix.exs", project("Shop", `{:say, git: "`+c.Path("../say")+`"}`))
	testkit.RepoAt(t, c.Path("../say")).Git("init", "-q")
	testkit.RepoAt(t, c.Path("../say")).Commit()
	c.run("mix deps.get")
	c.proveOld("lib/shop.ex", "mix run -e 'Say.it(Shop.rate)'")
}

func TestRelocateMovesOnlyWholePaths(t *testing.T) {
	for text, want := range map[string]string{
		"/w/app":                        "/copy",
		"cd /w/app/src && -I/w/app":     "cd /copy/src && -I/copy",
		"a:/w/app:file:///w/app/b":      "a:/copy:file:///copy/b",
		"/w/app2 /w/app.old /w/app-two": "/w/app2 /w/app.old /w/app-two",
		"/w/app/../lib":                 "/w/app/../lib",
		"/mnt/w/app ../w/app @/w/app":   "/mnt/w/app ../w/app @/w/app",
	} {
		if got := Relocate("/w/app", "/copy", text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestTheRunsOwnVariablesAreRelocatedToo(t *testing.T) {
	c := newCheckout(t, nil)
	c.begin()
	opts := Options{Env: []string{"CI=true", "DATA=" + c.Path("data"), "NO_COLOR"}}
	env, err := Link(t.Context(), c.Root, c.Root, c.copy, opts)
	testkit.Must(t, err)
	for _, want := range []string{"CI=true", "DATA=" + filepath.Join(c.copy, "data"), "NO_COLOR"} {
		if !slices.Contains(env, want) {
			t.Errorf("%q lacks %s", env, want)
		}
	}
}
