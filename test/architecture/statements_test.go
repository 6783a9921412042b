package architecture

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mentions reports whether an expression appears in node.
func mentions(node ast.Node, wanted ast.Expr) bool {
	for n := range ast.Preorder(node) {
		if e, isExpr := n.(ast.Expr); isExpr && types.ExprString(e) == types.ExprString(wanted) {
			return true
		}
	}
	return false
}

// isHidden reports whether the initialiser of an if or a switch does work of its own.
// A declaration does not, and neither does an assignment whose target the conditions test.
func isHidden(init ast.Stmt, conditions ...ast.Node) bool {
	assignment, assigns := init.(*ast.AssignStmt)
	if !assigns {
		return init != nil
	}
	isTested := func(target ast.Expr) bool {
		return slices.ContainsFunc(conditions, func(condition ast.Node) bool { return mentions(condition, target) })
	}
	if assignment.Tok == token.ASSIGN {
		return !slices.ContainsFunc(assignment.Lhs, isTested)
	}
	return assignment.Tok != token.DEFINE
}

func conditionsOf(s *ast.SwitchStmt) (conditions []ast.Node) {
	if s.Tag != nil {
		conditions = append(conditions, s.Tag)
	}
	for _, clause := range s.Body.List {
		for _, e := range clause.(*ast.CaseClause).List {
			conditions = append(conditions, e)
		}
	}
	return conditions
}

// obscurity says what makes a node hard to read, or returns "".
func obscurity(node ast.Node) string {
	hidden := false
	switch n := node.(type) {
	case *ast.IfStmt:
		hidden = isHidden(n.Init, n.Cond)
	case *ast.SwitchStmt:
		hidden = isHidden(n.Init, conditionsOf(n)...)
	case *ast.TypeSwitchStmt:
		hidden = isHidden(n.Init, n.Assign)
	case *ast.CompositeLit:
		if m, isMap := n.Type.(*ast.MapType); isMap && types.ExprString(m.Key) == "bool" {
			return "use an if in place of this map[bool]"
		}
	}
	if hidden {
		return "give the statement before the semicolon a line of its own"
	}
	return ""
}

// obscurities checks the file at path, or source if that is not nil.
func obscurities(t *testing.T, path string, source any) (found []string) {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if advice := obscurity(node); advice != "" {
			found = append(found, fmt.Sprintf("%s: %s", positions.Position(node.Pos()), advice))
		}
	}
	return found
}

func TestAStatementDoesOneThing(t *testing.T) {
	const root = "../.."
	checked := 0
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case filepath.Ext(path) == ".go":
			checked++
			for _, finding := range obscurities(t, path, nil) {
				t.Error(finding)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("%d files were checked: %v", checked, err)
	}
}

func TestAPlantedHiddenStatementIsFound(t *testing.T) {
	for statement, want := range map[string]int{
		`if r.changed = true; check {}`:           1,
		`if ok {} else if n++; n > 1 {}`:          1,
		`if n += 2; n > 1 {}`:                     1,
		`if cancel(); err != nil {}`:              1,
		`switch x = f(); { case ok: }`:            1,
		`switch f(); v.(type) {}`:                 1,
		`_ = map[bool]string{true: "yes"}[ok]`:    1,
		`if err := f(); err != nil {}`:            0,
		`if r.file, err = f(); err != nil {}`:     0,
		`switch x = f(); { case x > 0: default:}`: 0,
	} {
		if found := obscurities(t, "planted.go", "package p; func _() { "+statement+" }"); len(found) != want {
			t.Errorf("%s: found %q, and want %d", statement, found, want)
		}
	}
}
