// Lint reports the headers of if and switch statements that hide an assignment or a call, in the Go files under the
// working directory. A header may declare variables, which only its statement can then see.
package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

func main() {
	isClean := true
	files := token.NewFileSet()
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.ParseComments)
		if err != nil || ast.IsGenerated(file) {
			return err
		}
		for _, hidden := range hiddenStatements(file) {
			fmt.Printf("%s: move this statement out of the header\n", files.Position(hidden.Pos()))
			isClean = false
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	if !isClean {
		os.Exit(1)
	}
}

func hiddenStatements(file *ast.File) (hidden []ast.Stmt) {
	for node := range ast.Preorder(file) {
		var first ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			first = node.Init
		case *ast.SwitchStmt:
			first = node.Init
		}
		assignment, isAssignment := first.(*ast.AssignStmt)
		if first != nil && (!isAssignment || assignment.Tok != token.DEFINE) {
			hidden = append(hidden, first)
		}
	}
	return hidden
}
