package jsonpath

import "testing"

func TestPaths(t *testing.T) {
	const document = `{"a": [1, 2, {"b": 3}], "s": "text"}`
	for path, want := range map[string]string{
		"$.a[last].b":         "3",
		"$.a[*] ? (@ > $min)": "2",
		"$.a.b":               "3",
		"strict $.a.b":        "mismatch",
		"$.a.size() + 1":      "4",
		`$.s starts with "t"`: "true",
		"$.missing":           "",
	} {
		compiled, err := Compile(path, nil)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		err = compiled.Each(document, `{"min": 1}`, func(item string) error {
			got += item
			return nil
		})
		if IsMismatch(err) {
			got, err = "mismatch", nil
		}
		if err != nil || got != want {
			t.Errorf("%s: got %s, %v", path, got, err)
		}
	}
}
