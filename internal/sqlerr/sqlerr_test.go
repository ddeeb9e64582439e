package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAnErrorKeepsItsCodeThroughAPanicAndAWrapping(t *testing.T) {
	err := func() (err error) {
		defer Recover(&err)
		panic(New(DivisionByZero, "division by zero"))
	}()
	placed := From(fmt.Errorf("outer: %w", In(err, "line %d", 3)))
	if placed.Code != DivisionByZero || !strings.Contains(placed.Message, "line 3") {
		t.Errorf("got %+v", placed)
	}
	if From(context.Canceled).Code != QueryCanceled || From(errors.New("odd")).Code != InternalError {
		t.Error("an error from elsewhere has the wrong code")
	}
}
