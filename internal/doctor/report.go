package doctor

import (
	"fmt"
	"strings"
	"time"
)

// Verdict is the outcome of a step.
type Verdict string

// Only Failed means that something is wrong.
const (
	Passed        Verdict = "passed"
	Failed        Verdict = "failed"
	Unchecked     Verdict = "could not check"
	NotApplicable Verdict = "does not apply"
)

const (
	stepLink = 1 + iota
	stepBoard
	stepRoute
	stepVLAN
	stepFirewall
	stepDevice
	stepGID
	stepConnect
	stepMTU
	stepMemlock
	stepPattern
	stepGPU
	stepLoad
	stepSensor
	stepBundle
)

var stepNames = [...]string{
	"link", "board", "ARP and route", "VLAN", "firewall", "RDMA device", "GID", "connection", "MTU", "memlock",
	"test pattern", "GPU memory", "full rate", "sensor", "hand-over",
}

// Step is what one question of the examination came to.
type Step struct {
	Number   int     `json:"step"`
	Name     string  `json:"name"`
	Verdict  Verdict `json:"verdict"`
	Fault    string  `json:"fault,omitempty"` // one of those in docs/bring-up.md
	Evidence string  `json:"evidence"`
	Fix      string  `json:"fix,omitempty"`
}

func passed(format string, args ...any) Step    { return verdict(Passed, format, args...) }
func unchecked(format string, args ...any) Step { return verdict(Unchecked, format, args...) }
func needless(format string, args ...any) Step  { return verdict(NotApplicable, format, args...) }

func failed(fault, format string, args ...any) Step {
	s := verdict(Failed, format, args...)
	s.Fault = fault
	return s
}

func verdict(v Verdict, format string, args ...any) Step {
	return Step{Verdict: v, Evidence: fmt.Sprintf(format, args...)}
}

func (s Step) fix(format string, args ...any) Step {
	s.Fix = fmt.Sprintf(format, args...)
	return s
}

// Report is the outcome of an examination.
type Report struct {
	Address      string `json:"address"`
	Stream       int    `json:"stream"`
	OK           bool   `json:"ok"` // no step failed
	FirstFailure *Step  `json:"first_failure,omitempty"`
	Steps        []Step `json:"steps"`
	// Boards are those that discovery found.
	Boards  []Sighting    `json:"boards"`
	Elapsed time.Duration `json:"elapsed_ns"` // on the link's clock
}

func (r *Report) conclude() {
	r.OK, r.FirstFailure = true, nil
	for i := range r.Steps {
		s := &r.Steps[i]
		s.Number, s.Name = i+1, stepNames[i]
		if s.Verdict == Failed && r.OK {
			r.OK, r.FirstFailure = false, s
		}
	}
}

func (r *Report) String() string {
	var b strings.Builder
	open := 0
	for _, s := range r.Steps {
		word := string(s.Verdict)
		switch s.Verdict {
		case Failed:
			word = "FAILED"
		case Unchecked:
			open++
		}
		b.WriteString(wrap(fmt.Sprintf("%2d %-14s %-16s ", s.Number, s.Name, word), s.Evidence))
	}
	if f := r.FirstFailure; f != nil {
		fmt.Fprintf(&b, "\nThe first step that failed is %d, %s: %s.\n", f.Number, f.Name, f.Fault)
		b.WriteString(wrap("Evidence: ", f.Evidence) + "Fix:      " + f.Fix + "\n")
	} else {
		fmt.Fprintf(&b, "\nNo step failed. Steps that could not be checked: %d.\n", open)
	}
	return b.String()
}

// wrap breaks text into lines that start below the end of label.
func wrap(label, text string) string {
	const width = 120
	lines, line := "", label
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) > width && len(line) > len(label) {
			lines, line = lines+strings.TrimRight(line, " ")+"\n", strings.Repeat(" ", len(label))
		}
		line += word + " "
	}
	return lines + strings.TrimRight(line, " ") + "\n"
}
