package object

import (
	"context"
	"encoding/json"
)

// Keys are S3 credentials that a catalog has lent for one table. They say who asks, and never where.
type Keys struct{ ID, Secret, Token string }

// Encode returns the text that WithKeys takes, which is empty if there are no keys.
func (k Keys) Encode() string {
	if k.ID == "" {
		return ""
	}
	text, _ := json.Marshal(k) // It holds only strings.
	return string(text)
}

type keysKey struct{}

// WithKeys makes the requests of a context use some keys in place of the process's own. The empty text changes nothing.
func WithKeys(ctx context.Context, keys string) context.Context {
	if keys == "" {
		return ctx
	}
	return context.WithValue(ctx, keysKey{}, keys)
}

// KeysIn returns what WithKeys has been given.
func KeysIn(ctx context.Context) string {
	keys, _ := ctx.Value(keysKey{}).(string)
	return keys
}
