package nic

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-rdma/sluice/host/verbs"
)

const headers = "#include <stddef.h>\n#include <rdma/rdma_cma.h>\n"

// missing skips a test for want of a package, except in CI.
func missing(t *testing.T, err error, packages string) {
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs %s: %v", packages, err)
	}
	require.NoError(t, err, "CI needs %s", packages)
}

func compile(source string) error {
	cc := exec.Command("cc", "-fsyntax-only", "-x", "c", "-")
	cc.Stdin = strings.NewReader(source)
	if out, err := cc.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

type claims struct{ strings.Builder }

func (c *claims) add(format string, args ...any) {
	fmt.Fprintf(&c.Builder, "_Static_assert(%s, \"\");\n", fmt.Sprintf(format, args...))
}

func (c *claims) addStruct(t *testing.T, comment string, s *types.Struct) {
	sizes := types.SizesFor("gc", runtime.GOARCH)
	title, _, _ := strings.Cut(comment, "\n")
	name, partial := strings.CutPrefix(title, "start of ")
	if partial {
		c.add("sizeof(%s) >= %d", name, sizes.Sizeof(s))
	} else {
		c.add("sizeof(%s) == %d && _Alignof(%[1]s) == %[3]d", name, sizes.Sizeof(s), sizes.Alignof(s))
	}
	fields := slices.Collect(s.Fields())
	for i, offset := range sizes.Offsetsof(fields) {
		if fields[i].Name() == "_" {
			continue
		}
		member := reflect.StructTag(s.Tag(i)).Get("c")
		require.NotEmpty(t, member, "%s of %s has no tag", fields[i].Name(), name)
		c.add("offsetof(%s, %s) == %d && sizeof(((%[1]s *)0)->%[2]s) == %[4]d", name, member, offset, sizes.Sizeof(fields[i].Type()))
	}
}

func TestMirrorsMatchTheHeaders(t *testing.T) {
	missing(t, compile(headers), "a C compiler, libibverbs-dev and librdmacm-dev")
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "abi.go", nil, parser.ParseComments)
	require.NoError(t, err)
	pkg, err := (&types.Config{Importer: importer.ForCompiler(files, "source", nil)}).Check("nic", files, []*ast.File{file}, nil)
	require.NoError(t, err)

	var c claims
	checked := 0
	for _, declaration := range file.Decls {
		group := declaration.(*ast.GenDecl)
		for _, spec := range group.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				c.add("%s == %v", strings.TrimSpace(spec.Comment.Text()), pkg.Scope().Lookup(spec.Names[0].Name).(*types.Const).Val())
				checked++
			case *ast.TypeSpec:
				c.addStruct(t, group.Doc.Text(), pkg.Scope().Lookup(spec.Name.Name).Type().Underlying().(*types.Struct))
				checked++
			}
		}
	}
	require.Equal(t, pkg.Scope().Len(), checked)

	c.add("offsetof(struct sockaddr_in, sin_addr) == offsetof(struct sockaddr_in6, sin6_flowinfo)")
	c.add("IBV_MTU_256 == 1 && IBV_MTU_4096 == 5")
	for name, status := range map[string]verbs.Status{
		"SUCCESS": verbs.StatusSuccess, "LOC_LEN_ERR": verbs.StatusLocalLength, "LOC_PROT_ERR": verbs.StatusLocalProtection,
		"LOC_QP_OP_ERR": verbs.StatusLocalOperation, "WR_FLUSH_ERR": verbs.StatusFlushed, "REM_INV_REQ_ERR": verbs.StatusRemoteInvalidRequest,
		"REM_ACCESS_ERR": verbs.StatusRemoteAccess, "REM_OP_ERR": verbs.StatusRemoteOperation,
		"BAD_RESP_ERR": verbs.StatusBadResponse, "LOC_ACCESS_ERR": verbs.StatusLocalAccess,
		"FATAL_ERR": verbs.StatusFatal, "GENERAL_ERR": verbs.StatusGeneral,
		"RETRY_EXC_ERR": verbs.StatusRetryExceeded, "RNR_RETRY_EXC_ERR": verbs.StatusRNRRetryExceeded,
	} {
		c.add("IBV_WC_%s == %d", name, uint8(status))
	}
	require.NoError(t, compile(headers+c.String()))

	c.add("IBV_WR_SEND == %d", wrWrite)
	require.Error(t, compile(headers+c.String()), "a false claim must not compile")
}
