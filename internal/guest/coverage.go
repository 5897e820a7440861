package guest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const (
	coverVariable = "GOCOVERDIR"
	coverFolder   = "/tmp/coverage" // in the guest
)

var saveCounters = register(func(files map[string][]byte) (_ struct{}, err error) {
	if folder := os.Getenv(coverVariable); folder != "" {
		for name, data := range files {
			err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), data, 0o644))
		}
	}
	return struct{}{}, err
})

// gatherCounters makes this process and its children leave Go's coverage counters in one folder.
func gatherCounters() error {
	if testing.CoverMode() == "" || os.Getenv(coverVariable) != "" {
		return flag.Set("test.gocoverdir", os.Getenv(coverVariable))
	}
	return errors.Join(
		os.Mkdir(coverFolder, 0o777),
		os.Chmod(coverFolder, 0o777), // for AsNobody, whatever the umask
		os.Setenv(coverVariable, coverFolder))
}

// sendCounters copies that folder to $GOCOVERDIR outside the guest.
func sendCounters() error {
	if testing.CoverMode() == "" {
		return nil
	}
	entries, err := os.ReadDir(coverFolder)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		if files[entry.Name()], err = os.ReadFile(filepath.Join(coverFolder, entry.Name())); err != nil {
			return err
		}
	}
	var a answer[struct{}]
	if err := callOut(saveCounters, files, &a); err != nil || a.Error == "" {
		return err
	}
	return fmt.Errorf("outside the guest: %s", a.Error)
}
