package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// proof is an entry of proofs.yaml, which explains the fields.
type proof struct {
	Name       string
	Top        string
	Method     string
	Parameters map[string]int
	Constants  map[string]map[string]int // by file
	Cut        []string
}

const (
	byPDR       = "pdr"
	byInduction = "induction"
)

func loadProofs(hw string) ([]proof, error) {
	path := filepath.Join(hw, "formal", "proofs.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w: run from the top of the repository, or give -hw", err)
	}
	var proofs []proof
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&proofs); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	names := map[string]bool{"": true}
	for _, p := range proofs {
		if names[p.Name] || !filepath.IsLocal(p.Name) || p.Top == "" || (p.Method != byPDR && p.Method != byInduction) {
			return nil, fmt.Errorf("%s: proof %q needs a name of its own, a top, and the method pdr or induction", path, p.Name)
		}
		names[p.Name] = true
	}
	return proofs, nil
}

// shrink gives p's constants their values in a copy of the RTL. Yosys cannot override a localparam.
func (p proof) shrink(rtl string) error {
	for file, constants := range p.Constants {
		path := filepath.Join(rtl, file)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for name, value := range constants {
			declaration := regexp.MustCompile(`(localparam int ` + regexp.QuoteMeta(name) + ` =) [^,;]*;`)
			if len(declaration.FindAll(text, 2)) != 1 {
				return fmt.Errorf("%s must declare localparam int %s once, on its own: update proofs.yaml", file, name)
			}
			text = declaration.ReplaceAll(text, fmt.Appendf(nil, "$1 %d;", value))
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// script has Yosys write the proof's circuit to design.aig, and the names in it to design.map and design.json.
func (p proof) script() []byte {
	script := fmt.Appendf(nil, "read_slang --threads 1 --top %s -F formal.f", p.Top)
	for _, name := range slices.Sorted(maps.Keys(p.Parameters)) {
		script = fmt.Appendf(script, " -G %s=%d", name, p.Parameters[name])
	}
	for _, wire := range p.Cut {
		script = fmt.Appendf(script, "\nselect -assert-any w:%s; cutpoint w:%[1]s", wire)
	}
	return append(script, `
script yosys/gates.ys
write_aiger -zinit -L -no-startoffset -vmap ../design.map -ywmap ../design.json ../design.aig
`...)
}
