package guest

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Long enough to build a simulator.
const callTimeout = 10 * time.Minute

// Both copies of the program fill this in the same order, so an index names a function.
var functions []func(json.RawMessage) (any, error)

type call struct {
	Function int
	Argument json.RawMessage
}

type answer[R any] struct {
	Result R
	Error  string
}

// Outside turns f into a function that a test in the guest calls, and that runs outside it. An
// error fails the test. Use it only to set a package's variables. A and R travel as JSON.
func Outside[A, R any](f func(A) (R, error)) func(testing.TB, A) R {
	index := register(f)
	return func(t testing.TB, argument A) R {
		t.Helper()
		var a answer[R]
		require.NoError(t, callOut(index, argument, &a))
		if a.Error != "" {
			t.Fatal("outside the guest: ", a.Error)
		}
		return a.Result
	}
}

func register[A, R any](f func(A) (R, error)) (index int) {
	functions = append(functions, func(text json.RawMessage) (any, error) {
		var argument A
		if err := json.Unmarshal(text, &argument); err != nil {
			return nil, err
		}
		return f(argument)
	})
	return len(functions) - 1
}

// Do is Outside for a function without a result.
func Do[A any](f func(A) error) func(testing.TB, A) {
	call := Outside(func(argument A) (struct{}, error) { return struct{}{}, f(argument) })
	return func(t testing.TB, argument A) {
		t.Helper()
		call(t, argument)
	}
}

var calling sync.Mutex

// callOut keeps the port open only during a call, because one process at a time can have it.
func callOut(function int, argument, answer any) (err error) {
	calling.Lock()
	defer calling.Unlock()
	text, err := json.Marshal(argument)
	if err != nil {
		return err
	}
	port, err := os.OpenFile(callPort(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, port.Close()) }()
	if err := port.SetDeadline(time.Now().Add(callTimeout)); err != nil {
		return err
	}
	if err := json.NewEncoder(port).Encode(call{function, text}); err != nil {
		return err
	}
	return json.NewDecoder(port).Decode(answer)
}

func callPort() string {
	if ports, _ := filepath.Glob("/dev/vport*"); len(ports) > 0 {
		return ports[0]
	}
	return "/dev/vport" // for the error
}

func serveCalls(port io.ReadWriter) {
	for calls := json.NewDecoder(port); ; {
		var c call
		if calls.Decode(&c) != nil {
			return
		}
		result, err := functions[c.Function](c.Argument)
		a := answer[any]{Result: result}
		if err != nil {
			a.Error = err.Error()
		}
		// No newline follows, since the caller could close the port before it had read that.
		text, err := json.Marshal(a)
		if err != nil {
			text, _ = json.Marshal(answer[any]{Error: err.Error()})
		}
		_, _ = port.Write(text) // the next Decode finds out
	}
}
