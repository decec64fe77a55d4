package machine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"

	"godspeed/internal/base/text"
)

// sample is the time over which the use of the CPU is measured.
const sample = 250 * time.Millisecond

// usage is what the machine has, and what takes it.
type usage struct {
	cores              int
	cpu                float64 // percent of all cores
	memory, swap, disk space
	processes          []processUsage
}

// space is a resource, in bytes.
type space struct{ used, free uint64 }

func (s space) percent() float64 { return 100 * float64(s.used) / float64(max(s.used+s.free, 1)) }

func (s space) String() string {
	if s == (space{}) {
		return "none"
	}
	return fmt.Sprintf("%.1f GiB used (%.0f%%), %.1f GiB free", float64(s.used)/(1<<30), s.percent(), float64(s.free)/(1<<30))
}

type processUsage struct {
	pid    int32
	name   string
	memory uint64  // resident bytes
	cpu    float64 // percent of one core
}

// measure looks at the machine, and at the disk that holds dir.
func measure(ctx context.Context, dir string) (usage, error) {
	memory, memoryErr := mem.VirtualMemoryWithContext(ctx)
	swap, swapErr := mem.SwapMemoryWithContext(ctx)
	volume, diskErr := disk.UsageWithContext(ctx, dir)
	cores, coresErr := cpu.CountsWithContext(ctx, true)
	processes, listErr := process.ProcessesWithContext(ctx)
	if err := errors.Join(memoryErr, swapErr, diskErr, coresErr, listErr); err != nil {
		return usage{}, err
	}
	for _, p := range processes {
		_, _ = p.PercentWithContext(ctx, 0) // starts its sample; a failure shows again below
	}
	busy, err := cpu.PercentWithContext(ctx, sample, false)
	if err != nil {
		return usage{}, err
	}
	u := usage{
		cores: cores, memory: space{memory.Total - memory.Available, memory.Available},
		swap: space{swap.Used, swap.Free}, disk: space{volume.Used, volume.Free},
	}
	if len(busy) > 0 {
		u.cpu = busy[0]
	}
	for _, p := range processes {
		percent, cpuErr := p.PercentWithContext(ctx, 0)
		info, infoErr := p.MemoryInfoWithContext(ctx)
		if cpuErr == nil && infoErr == nil { // else it has ended, or may not be seen
			u.processes = append(u.processes, processUsage{p.Pid, programName(ctx, p), info.RSS, percent})
		}
	}
	return u, nil
}

// programName returns the name of a process and none of its arguments, which
// a program that retitles itself puts in what the library calls its name.
func programName(ctx context.Context, p *process.Process) string {
	name := "?"
	if path, err := p.ExeWithContext(ctx); err == nil && path != "" {
		name = filepath.Base(path)
	} else if title, err := p.NameWithContext(ctx); err == nil && runtime.GOOS == "linux" {
		const kernelName = 15 // bytes; the library takes the rest from the command line
		name, _, _ = strings.Cut(title[:min(len(title), kernelName)], " ")
	}
	return text.Line(name, 60)
}
