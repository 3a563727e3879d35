package backend

import "context"

// Await runs a call that ignores contexts, and returns when it does or when
// ctx ends. An abandoned call runs on until its client's own timeout. With an
// error, the result is the zero value.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var zero, result T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return zero, err
		}
		return result, nil
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
