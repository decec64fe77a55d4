package ollama

import (
	"cmp"
	"fmt"
	"strings"

	"godspeed/internal/base/text"
)

// Table returns models as rows under a heading, with tabs between the columns.
func Table(models []Installed) []string {
	rows := []string{"NAME\tSIZE\tPARAMETERS\tQUANTIZATION"}
	for _, m := range models {
		size := fmt.Sprintf("%.1f GB", float64(m.Size)/1e9)
		if m.Remote != "" {
			size = "cloud"
		}
		rows = append(rows, strings.Join([]string{cell(m.Name), size, cell(m.Parameters), cell(m.Quantization)}, "\t"))
	}
	return rows
}

// Report returns the details as rows of a label and a value, with a tab between.
func (d Details) Report() []string {
	yes := map[bool]string{true: "yes", false: "no"}
	window := "-"
	if d.MaxWindow > 0 {
		window = fmt.Sprintf("%d tokens", d.MaxWindow)
	}
	return []string{
		"Name\t" + cell(d.Name), "Family\t" + cell(d.Family), "Parameters\t" + cell(d.Parameters), "Quantization\t" + cell(d.Quantization),
		"Trained window\t" + window, "Tools\t" + yes[d.Tools], "Thinking\t" + yes[d.Thinks], "Images\t" + yes[d.Sees],
	}
}

func cell(s string) string { return cmp.Or(text.Line(s, 200), "-") }
