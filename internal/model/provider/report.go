package provider

import (
	"cmp"
	"fmt"
	"strings"

	"godspeed/internal/model/catalog"
)

// Overview returns the presets and the providers as rows, with tabs between the columns.
func Overview(o Options) []string {
	rows := []string{"PRESET\tMODEL"}
	for _, p := range Presets() {
		rows = append(rows, p.Name+"\t"+p.Model)
	}
	counts := map[string]int{}
	for _, m := range catalog.Load(o.Dir).Search() {
		name, _, _ := strings.Cut(m.Name, "/")
		counts[name]++
	}
	rows = append(rows, "", "PROVIDER\tMODELS\tKEY\tVARIABLE")
	for _, p := range ListHosted(o) {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%s\t%s", p.Name, counts[p.Name], p.keyState(), cmp.Or(p.KeyVar, "-")))
	}
	return append(rows, "", ollamaName+"/NAME and "+llamaCppName+"/NAME run on this machine, and need no key.",
		"`godspeed models SEARCH` lists models with their windows, prices and abilities.")
}

func (p Hosted) keyState() string {
	if p.KeySet {
		return "set"
	}
	return "-"
}

// Search returns the models whose names hold every word as rows, with tabs
// between the columns. The settings' prices and windows apply.
func Search(o Options, words ...string) ([]string, error) {
	terms := strings.Fields(strings.Join(words, " "))
	for i, word := range terms {
		terms[i] = preset(word)
	}
	found := catalog.Load(o.Dir).Search(terms...)
	if len(found) == 0 {
		return nil, fmt.Errorf("no model in the catalog matches %q; try fewer words, `godspeed models update`, or `godspeed ollama list` for local ones",
			strings.Join(terms, " "))
	}
	keys := map[string]string{}
	for _, p := range ListHosted(o) {
		keys[p.Name] = p.keyState()
	}
	rows := []string{"MODEL\tWINDOW\t$/M IN\t$/M OUT\tKEY\tABILITIES"}
	for _, m := range found {
		t, err := resolve(m.Name, o)
		if err != nil {
			continue
		}
		info, prices := t.describe(m, false), "?\t?"
		if t.price != nil {
			prices = fmt.Sprintf("%.4g\t%.4g", t.price.Input, t.price.Output)
		}
		rows = append(rows, fmt.Sprintf("%s\t%d\t%s\t%s\t%s", m.Name, info.Window, prices, cmp.Or(keys[t.provider], "-"), abilities(m)))
	}
	return rows, nil
}

func abilities(m catalog.Model) string {
	list := []string{"tools"}
	for i, has := range []bool{m.Images, m.PDFs, m.Reasons} {
		if has {
			list = append(list, []string{"images", "PDFs", "thinking"}[i])
		}
	}
	return strings.Join(list, ", ")
}
