package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

// End is one end of [RunVerbs]. It hands a request to an [Agent] and returns the reply, or fails the
// test. The agent may be in another copy of this program.
type End func(t testing.TB, request []byte) (reply []byte)

// Local returns an End in this process.
func Local(h Host) End {
	agent := NewAgent(h)
	return func(t testing.TB, request []byte) []byte {
		t.Helper()
		reply, err := agent.Do(request)
		require.NoError(t, err)
		return reply
	}
}

// Agent works a provider for [RunVerbs]. It blocks only in the provider's own waits, so it suits a
// clock in lockstep.
type Agent struct {
	host Host
	ctx  context.Context // of the request in hand

	patience time.Duration
	domains  []verbs.Domain
	memory   [][]byte // of each domain
	regions  []verbs.Region
	qps      []*agentQP
	accepted chan error
}

// NewAgent returns an agent that has opened nothing yet.
func NewAgent(h Host) *Agent { return &Agent{host: h, patience: timeLimit} }

type request struct {
	Action   string
	Argument json.RawMessage
}

var actions = map[string]func(*Agent, json.RawMessage) (any, error){}

// Do carries out one request of an [End]. It is not safe for concurrent use.
func (a *Agent) Do(text []byte) (reply []byte, err error) {
	var r request
	if err := json.Unmarshal(text, &r); err != nil || actions[r.Action] == nil {
		return nil, fmt.Errorf("%q is not a request of this build's conformance suite", text)
	}
	var cancel context.CancelFunc
	a.ctx, cancel = context.WithTimeout(context.Background(), a.patience)
	defer cancel()
	result, err := actions[r.Action](a, r.Argument)
	if err != nil {
		return nil, fmt.Errorf("%s, on provider %s at %v: %w", r.Action, a.host.Provider.Name(), a.host.Addr, err)
	}
	return json.Marshal(result)
}

// action turns what an agent can do into a function that has a side's agent do it.
func action[A, R any](name string, do func(*Agent, A) (R, error)) func(*testing.T, *side, A) R {
	actions[name] = func(a *Agent, text json.RawMessage) (any, error) {
		var argument A
		if err := json.Unmarshal(text, &argument); err != nil {
			return nil, err
		}
		return do(a, argument)
	}
	return func(t *testing.T, s *side, argument A) (result R) {
		t.Helper()
		text := must(json.Marshal(request{name, must(json.Marshal(argument))(t)}))(t)
		require.NoError(t, json.Unmarshal(s.end(t, text), &result))
		return result
	}
}
