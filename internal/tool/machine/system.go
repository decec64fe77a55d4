package machine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"godspeed/internal/model/hardware"
	"godspeed/internal/tool"
)

const (
	defaultTop = 10
	maxTop     = 50
	scarce     = 90 // the percentage in use at which a resource is short
)

type systemArgs struct {
	Mode   string `json:"mode"`
	Top    int    `json:"top"`
	SortBy string `json:"sort_by"`
}

// System returns the system_optimizer tool.
func System() tool.Tool {
	spec := tool.Spec{
		Name:        "system_optimizer",
		Tier:        tool.ReadOnly,
		Description: "Report this machine's CPU, memory, disk and busiest processes. The mode recommend adds advice on what is short. It changes nothing.",
		Schema:      []byte(`{"type":"object","properties":{"mode":{"type":"string","enum":["inspect","recommend"]},"top":{"type":"integer","minimum":1,"description":"Processes to list: default 10, at most 50"},"sort_by":{"type":"string","enum":["memory","cpu"]}}}`),
		Examples:    []string{`{}`, `{"mode":"recommend","top":5,"sort_by":"cpu"}`},
	}
	return tool.Func(spec, func(paths tool.Paths, args systemArgs) (*tool.Action, error) {
		args.Mode, args.SortBy = cmp.Or(args.Mode, "inspect"), cmp.Or(args.SortBy, "memory")
		return &tool.Action{Subject: args.Mode, Run: func(ctx context.Context, _ tool.Host) (tool.Result, error) {
			u, err := measure(ctx, paths.Dir())
			if err != nil {
				return tool.Result{}, fmt.Errorf("cannot read this machine's resources: %w", err)
			}
			lines := u.report(min(cmp.Or(args.Top, defaultTop), maxTop), args.SortBy)
			if args.Mode == "recommend" {
				lines = append(append(lines, "", "Advice (nothing was changed):"), u.advice()...)
			}
			return tool.Result{Text: strings.Join(lines, "\n"), Summary: fmt.Sprintf("CPU %.0f%%, memory %.0f%%", u.cpu, u.memory.percent())}, nil
		}}, nil
	})
}

func (u usage) report(top int, sortBy string) []string {
	lines := []string{
		fmt.Sprintf("CPU: %.0f%% of %d cores", u.cpu, u.cores),
		"Memory: " + u.memory.String(), "Swap: " + u.swap.String(), "The project's disk: " + u.disk.String(), "",
		fmt.Sprintf("%d of %d processes, by %s (100%% is one core):", min(top, len(u.processes)), len(u.processes), sortBy),
		"PID\tMEMORY\tCPU\tNAME",
	}
	for _, p := range u.top(top, sortBy) {
		lines = append(lines, fmt.Sprintf("%d\t%d MiB\t%.0f%%\t%s", p.pid, p.memory>>20, p.cpu, p.name))
	}
	return lines
}

func (u usage) top(n int, sortBy string) []processUsage {
	sorted := slices.SortedFunc(slices.Values(u.processes), func(a, b processUsage) int {
		if sortBy == "cpu" && a.cpu != b.cpu {
			return cmp.Compare(b.cpu, a.cpu)
		}
		return cmp.Compare(b.memory, a.memory)
	})
	return sorted[:min(n, len(sorted))]
}

func (u usage) advice() []string {
	heaviest := func(sortBy string) string {
		var names []string
		for _, p := range u.top(3, sortBy) {
			names = append(names, fmt.Sprintf("%s (%d)", p.name, p.pid))
		}
		return strings.Join(names, ", ")
	}
	var lines []string
	if u.memory.percent() >= scarce {
		lines = append(lines, "- Memory is short. Ask the user whether any of these can be closed: "+heaviest("memory")+".")
	}
	if u.cpu >= scarce {
		lines = append(lines, "- The CPU is busy, so run fewer jobs at once. The busiest: "+heaviest("cpu")+".")
	}
	if u.disk.percent() >= scarce {
		lines = append(lines, "- The disk is nearly full. Look at build output, package caches and unused models.")
	}
	if len(lines) == 0 {
		lines = append(lines, "- CPU, memory and disk all have room.")
	}
	room, _ := hardware.Machine{Available: int(u.memory.free >> 20)}.Room()
	if name := hardware.Advice(room); name != "" {
		lines = append(lines, "- Without a GPU, the free memory fits the local model ollama/"+name+". `godspeed scan` counts GPUs too.")
	}
	return lines
}
