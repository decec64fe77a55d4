// Package hardware tells what this machine has for running a model, and which
// local model suits it.
package hardware

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/pbnjay/memory"

	"godspeed/internal/model/wire"
)

const probeTimeout = 5 * time.Second

// Machine is the result of a scan. Memory is in MiB.
type Machine struct {
	Cores             int
	Memory, Available int
	GPUs              []GPU
}

// GPU is a graphics card that nvidia-smi reports.
type GPU struct {
	Name         string
	Memory, Free int
}

// Scan looks at the machine. nvidia-smi is sought in path.
func Scan(ctx context.Context, path string) Machine {
	m := Machine{Cores: runtime.NumCPU(), Memory: int(memory.TotalMemory() >> 20), GPUs: gpus(ctx, path)}
	m.Available = m.Memory // only Linux says how much of it is to be had
	info, _ := os.ReadFile("/proc/meminfo")
	var kb int
	if _, rest, ok := strings.Cut(string(info), "MemAvailable:"); ok {
		if _, err := fmt.Sscan(rest, &kb); err == nil {
			m.Available = kb >> 10
		}
	}
	return m
}

func gpus(ctx context.Context, path string) (found []GPU) {
	program := wire.FindProgram("nvidia-smi", path)
	if program == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--query-gpu=memory.total,memory.free,name", "--format=csv,noheader,nounits")
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output() // without a driver it fails, and lists no card
	for line := range strings.Lines(string(out)) {
		if f := strings.SplitN(strings.TrimSpace(line), ", ", 3); len(f) == 3 {
			// A card that shares the machine's memory gives [N/A], and so 0.
			total, _ := strconv.Atoi(f[0])
			free, _ := strconv.Atoi(f[1])
			found = append(found, GPU{f[2], total, free})
		}
	}
	return found
}

// Room returns the MiB that a model may take, and where: the cards' free
// memory, or else 60% of the machine's available memory.
func (m Machine) Room() (mib int, where string) {
	for _, g := range m.GPUs {
		mib += g.Free
	}
	if mib > 0 {
		return mib, "free video memory"
	}
	return m.Available * 6 / 10, "60% of available memory"
}

// Advice returns the largest of the suggested Ollama models that fits in mib, or "".
func Advice(mib int) string {
	switch {
	case mib >= 12000:
		return "devstral-small-2:24b"
	case mib >= 8000:
		return "qwen2.5-coder:14b"
	case mib >= 5000:
		return "rnj-1:8b"
	case mib >= 3000:
		return "qwen3:4b"
	case mib >= 1500:
		return "qwen2.5:1.5b"
	}
	return ""
}

// Report returns the scan as rows of a label and a value, with a tab between.
func (m Machine) Report() []string {
	gib := func(mib int) string { return fmt.Sprintf("%.1f GiB", float64(mib)/1024) }
	rows := []string{
		fmt.Sprintf("System\t%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, m.Cores),
		fmt.Sprintf("Memory\t%s, %s available", gib(m.Memory), gib(m.Available)),
	}
	for _, g := range m.GPUs {
		rows = append(rows, fmt.Sprintf("GPU\t%s, %s, %s free", g.Name, gib(g.Memory), gib(g.Free)))
	}
	if len(m.GPUs) == 0 {
		rows = append(rows, "GPU\tnone that nvidia-smi reports")
	}
	room, where := m.Room()
	rows = append(rows, fmt.Sprintf("Room\t%s (%s)", gib(room), where))
	if name := Advice(room); name != "" {
		return append(rows, "Model\tollama/"+name, "Get it\tgodspeed ollama pull "+name)
	}
	return append(rows, "Model\tno local one fits; see `godspeed models` for hosted ones")
}
