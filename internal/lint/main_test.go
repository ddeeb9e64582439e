package main

import (
	"go/parser"
	"go/token"
	"testing"
)

func TestOnlyADeclarationMayStandInAHeader(t *testing.T) {
	for header, want := range map[string]int{
		"if x := 1; x > 0": 0, "if x = 1; y": 1, "switch x++; y": 1, "if f(); y": 1,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func f() {"+header+" {} }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := len(hiddenStatements(file)); got != want {
			t.Errorf("%s: got %d, want %d", header, got, want)
		}
	}
}
