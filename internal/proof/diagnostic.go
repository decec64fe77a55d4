package proof

import "fmt"

// Severity is the weight of a finding.
type Severity string

// The severities. Only an error blocks.
const (
	OK      Severity = "ok"
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Diagnostic is one finding of lint.
type Diagnostic struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s:%d: %s: %s", d.File, d.Line, d.Severity, d.Message)
}

// report collects the findings in one file.
type report struct {
	file  string
	found []Diagnostic
}

func (r *report) add(number int, severity Severity, message string) {
	r.found = append(r.found, Diagnostic{r.file, max(number, 1), severity, oneLine(message)})
}

func (r *report) errorf(number int, format string, args ...any) {
	r.add(number, Error, fmt.Sprintf(format, args...))
}

func (r *report) warnf(number int, format string, args ...any) {
	r.add(number, Warning, fmt.Sprintf(format, args...))
}

func only(severity Severity, all []Diagnostic) []Diagnostic {
	var some []Diagnostic
	for _, d := range all {
		if d.Severity == severity {
			some = append(some, d)
		}
	}
	return some
}
