package ast

import "reflect"

// Inspect visits each node of one type within a syntax tree. It goes by reflection, so that no kind of node is
// forgotten.
func Inspect[T any](tree any, visit func(*T)) {
	seen := map[any]bool{} // BETWEEN has its operand twice.
	var walk func(v reflect.Value)
	walk = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			if v.IsNil() || !v.CanInterface() || seen[v.Interface()] {
				return
			}
			seen[v.Interface()] = true
			if node, ok := v.Interface().(*T); ok {
				visit(node)
			}
			walk(v.Elem())
		case reflect.Interface:
			walk(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				walk(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				walk(v.Field(i))
			}
		default:
		}
	}
	walk(reflect.ValueOf(tree))
}
