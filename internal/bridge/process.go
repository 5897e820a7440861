// Package bridge runs a simulator as a child process, and exchanges batches of messages with it.
package bridge

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const (
	maxMessage  = 1 << 16 // from the simulator
	exitTimeout = 5 * time.Second
)

// Process is a running simulator. Only Interrupt and PID may be called concurrently.
type Process struct {
	// Timeout is how long one batch may take before the simulator counts as hung.
	Timeout time.Duration

	cmd    *exec.Cmd
	socket *os.File
	in     *bufio.Reader
	output lastLine
	exited chan struct{}
}

// Progress is how far a simulator has come.
type Progress struct {
	Time   time.Duration // simulated
	Cycles uint64
	CPU    time.Duration
}

// Start runs program with its end of a socket as descriptor 3, and files from 4 on. What it prints goes to log.
func Start(program string, args []string, log io.Writer, files ...*os.File) (*Process, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, fmt.Errorf("make the simulator's socket: %w", err)
	}
	defer func() { _ = theirs.Close() }()

	p := &Process{
		Timeout: 30 * time.Second,
		cmd:     exec.Command(program, args...),
		socket:  ours,
		in:      bufio.NewReaderSize(ours, 4*maxMessage),
		exited:  make(chan struct{}),
	}
	p.cmd.ExtraFiles = append([]*os.File{theirs}, files...)
	p.cmd.Stdout = io.MultiWriter(&p.output, log)
	p.cmd.Stderr = p.cmd.Stdout
	p.cmd.WaitDelay = time.Second
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us to handle
	dieWithParent(p.cmd.SysProcAttr)

	started := make(chan error)
	go func() {
		// The kernel takes this thread for the parent, so it must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // ProcessState has the result
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("start the simulator (%w): delete that file to have it rebuilt", err)
	}
	return p, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	_ = syscall.SetNonblock(fds[0], true) // if this fails, so does SetDeadline
	return os.NewFile(uintptr(fds[0]), "simulator"), os.NewFile(uintptr(fds[1]), "go"), nil
}

// PID returns the simulator's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Begin sends *batch and empties it. The simulator then runs up to until, or to lookahead after the
// models' first message if that is sooner.
func (p *Process) Begin(batch *[]byte, until, lookahead time.Duration) error {
	out := Append(*batch, Message{Channel: run, Time: until, Args: Args{uint64(lookahead)}})
	*batch = out[:0]
	if err := p.socket.SetDeadline(time.Now().Add(p.Timeout)); err != nil {
		return err
	}
	if _, err := p.socket.Write(out); err != nil {
		return p.explain(err)
	}
	return nil
}

// Finish waits for the end of that run, and passes handle each message, whose Data lasts for the call.
func (p *Process) Finish(handle func(Message)) (Progress, error) {
	for {
		header, err := p.in.Peek(headerSize)
		if err != nil {
			return Progress{}, p.explain(err)
		}
		m, length := parseHeader(header)
		whole, err := p.in.Peek(headerSize + length)
		if err != nil {
			return Progress{}, p.explain(err)
		}
		_, _ = p.in.Discard(len(whole)) // it is buffered
		if m.Channel == run {
			return Progress{Time: m.Time, Cycles: m.Cycle, CPU: time.Duration(m.Args[0])}, nil
		}
		m.Data = whole[headerSize:]
		handle(m)
	}
}

// explain ends a simulator that broke off an exchange, and says what became of it.
func (p *Process) explain(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.awaitExit(0)
		return fmt.Errorf("the simulator hung for %v and was killed: look for an endless loop in the RTL", p.Timeout)
	}
	if !p.awaitExit(exitTimeout) {
		return fmt.Errorf("the simulator broke its connection and was killed: %w", err)
	}
	return p.death()
}

func (p *Process) death() error {
	if line := p.output.String(); line != "" {
		return fmt.Errorf("the simulator died (%v): %s", p.cmd.ProcessState, line)
	}
	return fmt.Errorf("the simulator died (%v): check for a lack of memory or disk, then run again", p.cmd.ProcessState)
}

// awaitExit kills the simulator unless it exits in time, and reports whether it did.
func (p *Process) awaitExit(timeout time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(timeout):
		_ = p.cmd.Process.Kill() // it may just have exited
		<-p.exited
		return false
	}
}

// Interrupt ends a batch that would otherwise wait for a hung simulator.
func (p *Process) Interrupt() { _ = p.cmd.Process.Kill() }

// Close lets the simulator finish its waves, and waits for it.
func (p *Process) Close() error {
	_ = p.socket.Close() // the simulator exits when it reads the end
	if !p.awaitExit(exitTimeout) {
		return errors.New("the simulator did not exit and was killed")
	}
	if !p.cmd.ProcessState.Success() {
		return p.death()
	}
	return nil
}

// lastLine remembers the end of the simulator's output.
type lastLine struct{ tail []byte }

func (l *lastLine) Write(p []byte) (int, error) {
	const keep = 2048
	l.tail = append(l.tail, p...)
	if extra := len(l.tail) - keep; extra > 0 {
		l.tail = l.tail[:copy(l.tail, l.tail[extra:])]
	}
	return len(p), nil
}

// String returns Verilator's first error, or else the last line.
func (l *lastLine) String() string {
	text := bytes.TrimSpace(l.tail)
	start := bytes.Index(text, []byte("%Error"))
	if start < 0 {
		start = bytes.LastIndexByte(text, '\n') + 1
	}
	line, _, _ := bytes.Cut(text[start:], []byte("\n"))
	return string(line)
}
