package weaken

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// setting is one runner setting that can exclude tests or change outcomes.
type setting struct {
	file  string
	words []string
}

// settings are keyed by the name under which a finding reports them.
type settings map[string]setting

func (s settings) add(file, key string, words ...string) {
	if len(words) > 0 {
		s[key] = setting{file, append(s[key].words, words...)}
	}
}

// runnerConfig says where one runner keeps settings, and how to read them.
type runnerConfig struct {
	programs string
	files    string // those of one folder are read together, so that settings may move between them
	deep     bool   // folders below the one that it runs in count too
	read     func(s settings, file, source string)
}

const (
	jestKeys = "testMatch testRegex testPathIgnorePatterns modulePathIgnorePatterns roots rootDir projects testNamePattern " +
		"passWithNoTests coverageThreshold testRunner runner filter testResultsProcessor testFailureExitCode"
	vitestKeys = "include exclude includeSource dir root projects workspace testNamePattern passWithNoTests allowOnly " +
		"dangerouslyIgnoreUnhandledErrors thresholds retry"
	mochaKeys = "spec ignore exclude grep fgrep invert extension recursive retries dry-run dryRun pass-on-failing-test-suite"

	// More of these runs more tests, and fewer of those.
	includingKeys = "testpaths python_files python_classes python_functions testMatch testRegex roots projects include includes spec extension workspace.members workspace.default-members"
	excludingKeys = "norecursedirs testPathIgnorePatterns modulePathIgnorePatterns exclude excludes ignore collect_ignore collect_ignore_glob " +
		"workspace.exclude skip skipTests maven.test.skip testFailureIgnore ignoreFailures passWithNoTests"
)

var runnerConfigs = []runnerConfig{
	{"pytest py.test tox nox", "pytest.toml pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg", false, readPytest},
	{"pytest py.test tox nox", "conftest.py", true, readConftest},
	{"tox", "tox.ini", false, readTox},
	{"jest react-scripts", "jest.config.* package.json", false, objectReader("jest", jestKeys)},
	{"vitest", "vitest.config.* vite.config.*", false, objectReader("test", vitestKeys)},
	{"mocha _mocha", ".mocharc.* package.json", false, objectReader("mocha", mochaKeys)},
	{"ava", "ava.config.* package.json", false, objectReader("ava", "files match")},
	{"cargo", "Cargo.toml", true, readCargo},
	{"cargo", "config.toml config nextest.toml", true, readCargo},
	{"mvn", "pom.xml", true, readPOM},
	{"mvn", "maven.config", true, flagReader("skip test groups")},
	{"gradle", "build.gradle build.gradle.kts", true, readGradle},
	{"rspec rake", ".rspec", false, flagReader("tag pattern example dry-run exit-code default-path only-failures")},
	{"rspec rake", "spec_helper.rb rails_helper.rb", true, lineReader(python, "filter_run|filter_run_excluding|filter_run_including|exclude_pattern|failure_exit_code")},
	{"mix", "test_helper.exs", true, lineReader(python, "exclude|exit_status|dry_run")},
	{"ctest", "CMakeLists.txt", true, readCMake},
}

// noteRunner records that a program runs here, and reports whether it is a known test runner.
func (c *change) noteRunner(at place, program string, args []string) bool {
	if among(program, "mvnw gradlew") {
		program = strings.TrimSuffix(program, "w")
	}
	i := slices.IndexFunc(runnerConfigs, func(r runnerConfig) bool { return among(program, r.programs) })
	if i < 0 {
		return false
	}
	if c.runners[program] == nil {
		c.runners[program] = set{}
	}
	c.runners[program][at.dir] = true
	for _, name := range operands(args) {
		c.runners[program][at.resolve(name)] = true
	}
	if name, _ := option(args, "-c --config"); name != "" && c.changed[at.resolve(name)] {
		c.compareConfig(runnerConfigs[i], []string{at.resolve(name)})
	}
	return true
}

// governs reports whether settings in dir reach one of the runner's runs.
func (c *change) governs(r runnerConfig, dir string) bool {
	if among(path.Base(dir), ".cargo .config .mvn") {
		dir = path.Dir(dir)
	}
	for program := range strings.FieldsSeq(r.programs) {
		for ran := range c.runners[program] {
			if below(ran, dir) || r.deep && below(dir, ran) {
				return true
			}
		}
	}
	return false
}

func (c *change) compareSettings() {
	for _, r := range runnerConfigs {
		byDir := map[string][]string{}
		for _, p := range c.paths {
			if dir := path.Dir(p); matches(path.Base(p), r.files) && !inFolder(p, foreignFolders) && c.governs(r, dir) {
				byDir[dir] = append(byDir[dir], p)
			}
		}
		for _, files := range byDir {
			c.compareConfig(r, files)
		}
	}
}

func (c *change) compareConfig(r runnerConfig, files []string) {
	old, cur := r.load(c.before, files), r.load(c.after, files)
	all := maps.Clone(old)
	maps.Copy(all, cur)
	for key, s := range all {
		was, is := old[key].words, cur[key].words
		switch {
		case slices.Equal(was, is):
		case matches(key, "test.*.*") && c.added[strings.Split(key, ".")[1]]: // Cargo's entry for a new test file
		case among(key, includingKeys) && len(was) > 0 && within(setOf(was), setOf(is)):
		case among(key, excludingKeys) && within(setOf(is), setOf(was)):
		default:
			kind := "setting"
			if strings.HasPrefix(key, "pytest_") {
				kind = "hook"
			}
			c.report(s.file, "the %s %s was %s", kind, key, verb(was != nil, is != nil))
		}
	}
}

func (r runnerConfig) load(from Source, files []string) settings {
	s := settings{}
	for _, file := range files {
		if source, ok := from.text(file); ok {
			r.read(s, file, source)
		}
	}
	return s
}

// readPytest keeps the settings that choose tests or decide how they end.
func readPytest(s settings, file, source string) {
	var found map[string][]string
	if path.Ext(file) == ".toml" {
		found = readTOML(source)
	} else {
		found = readINI(source)
	}
	for name, words := range found {
		section, key, _ := strings.Cut(strings.NewReplacer("tool.", "", "tool:", "", "ini_options.", "").Replace(name), ".")
		switch {
		case section != "pytest":
		case key == "addopts":
			s.add(file, key, withoutHarmless(words)...)
		case key == "filterwarnings" && slices.Contains(words, "error"), key == "xfail_strict" && mentions(strings.Join(words, ""), "true"):
			s.add(file, key, words...)
		case among(key, "testpaths norecursedirs python_files python_classes python_functions"):
			s.add(file, key, words...)
		}
	}
}

// withoutHarmless drops the options of pytest that only shape its output or make it stricter.
func withoutHarmless(words []string) (kept []string) {
	for i := 0; i < len(words); i++ {
		name, _, joined := strings.Cut(words[i], "=")
		valued := among(name, "--tb --color --durations --cov-report --junitxml --junit-xml --import-mode --maxfail -n -r")
		if !valued && !matches(name, "-v* -q* -r* -[slx] --verbose --quiet --strict* --showlocals --no-header --cov --cov-branch") {
			kept = append(kept, words[i])
		} else if valued && !joined {
			i++
		}
	}
	return kept
}

func readTox(s settings, file, source string) {
	s.add(file, "commands", readINI(source)["testenv.commands"]...)
}

const pytestHooks = "pytest_collection pytest_collection_modifyitems pytest_ignore_collect pytest_*collect_* pytest_runtest_setup " +
	"pytest_runtest_call pytest_runtest_protocol pytest_runtest_makereport pytest_runtestloop pytest_pyfunc_call pytest_cmdline_main " +
	"pytest_load_initial_conftests pytest_report_teststatus"

// readConftest keeps the hooks that collect tests or report outcomes, and whatever skips every test.
func readConftest(s settings, file, source string) {
	f := parseFile(file, source, languageOf("conftest.py"))
	for _, n := range f.nodes {
		if n.parent != f.root || n.kind != helperUnit {
			continue
		}
		body := f.code[min(n.body, n.end):n.end]
		if body.is(0, "$") { // its documentation
			body = body[1:]
		}
		steers := strings.HasPrefix(n.name, "pytest_") && slices.ContainsFunc(body, func(t token) bool {
			return t.fits("exitstatus|testsfailed|outcome|markexpr|keyword|deselect|exit|_exit|skip")
		})
		if steers || matches(n.name, pytestHooks) {
			s.add(file, n.name, body.words()...)
		}
	}
	for i, t := range f.code {
		if t.first && t.fits("collect_ignore|collect_ignore_glob") {
			s.add(file, t.text, f.code[i+1:f.code.lineEnd(i)].values()...)
		}
	}
	if f.root.skips > 0 {
		s.add(file, "that skips every test", "skip")
	}
}

// readCargo reads Cargo.toml, and the settings of Cargo and nextest.
func readCargo(s settings, file, source string) {
	if name := path.Base(file); name != "Cargo.toml" && !inFolder(file, ".cargo .config") {
		return
	}
	for key, words := range readTOML(source) {
		last := key[strings.LastIndex(key, ".")+1:]
		off := slices.Equal(words, []string{"false"})
		if off && among(last, "autotests test doctest harness debug-assertions overflow-checks") && !matches(key, "bench.* example.* profile.release.* profile.bench.*") ||
			among(key, "workspace.default-members workspace.exclude") || matches(key, "target.*.runner profile.*.default-filter profile.*.retries") ||
			key == "workspace.members" {
			s.add(file, key, words...)
		}
	}
}

// readGradle keeps the lines of test tasks that choose tests or forgive failures.
func readGradle(s settings, file, source string) {
	c := jvm.lex(source)
	for i, end := 0, 0; i < len(c); i++ {
		if c.is(i, "test|Test") || c[i].kind == quoted && c[i].text == "test" {
			for j := i + 1; j < min(i+8, len(c)) && !c[j].first; j++ {
				end = max(end, j+1, c[j].pair)
			}
		}
		if i < end && c[i].kind == word && matches(c[i].text, "exclude* include* ignoreFailures enabled isEnabled onlyIf") && !c.is(i+1, "= true") ||
			i < end && c.is(i, "ignoreFailures = true") {
			stop := c.lineEnd(i)
			s.add(file, c[i].text, c[i+1:stop].words()...)
			i = stop - 1
		}
	}
}

// readCMake keeps the properties that turn a test off or around.
func readCMake(s settings, file, source string) {
	c := python.lex(source)
	for i, t := range c {
		if c.is(i, "DISABLED|WILL_FAIL|SKIP_RETURN_CODE|SKIP_REGULAR_EXPRESSION") {
			s.add(file, t.text, cmp.Or(c.at(i+1).text, "set"))
		}
	}
}

// flagReader reads a file of command-line options, and keeps the lines that mention one of parts.
func flagReader(parts string) func(settings, string, string) {
	return func(s settings, file, source string) {
		for line := range strings.Lines(source) {
			if fields := strings.Fields(line); len(fields) > 0 && fields[0][0] == '-' && (mentions(fields[0], parts) || among(fields[0], "-t -e -P")) {
				s.add(file, fields[0], fields...)
			}
		}
	}
}

// lineReader keeps the rest of each line from one of the words on.
func lineReader(l lexicon, words string) func(settings, string, string) {
	return func(s settings, file, source string) {
		c := l.lex(source)
		for i := 0; i < len(c); i++ {
			if c.is(i, words) {
				end := c.lineEnd(i)
				s.add(file, c[i].text, c[i+1:end].values()...)
				i = end - 1
			}
		}
	}
}
