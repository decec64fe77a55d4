package wire

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"godspeed/internal/model"
)

const (
	firstWait   = 500 * time.Millisecond
	longestWait = time.Minute
	// longestRetryAfter is the most that a server may ask for. Past it the user
	// is better served by the error.
	longestRetryAfter = 5 * time.Minute
	// deadRetries is the limit for a server that is absent or silent.
	deadRetries = 2
)

// Retrying returns m with each transient failure retried up to retries times.
func Retrying(m model.Model, retries int) model.Model { return retrying{m, retries} }

type retrying struct {
	model.Model
	retries int
}

func (r retrying) Stream(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Reply, error) {
	for attempt := 0; ; attempt++ {
		reply, err := r.Model.Stream(ctx, req, emit)
		failure, ok := errors.AsType[*Error](err)
		if !ok || attempt >= r.limit(failure.Kind) {
			return reply, err
		}
		wait := failure.RetryAfter
		if wait > longestRetryAfter {
			return nil, fmt.Errorf("%w (the server asks for a wait of %s)", err, wait.Round(time.Second))
		}
		if wait == 0 {
			wait = time.Duration(float64(min(firstWait<<min(attempt, 10), longestWait)) * (0.75 + rand.Float64()/2))
		}
		emit(model.Delta{Retry: fmt.Sprintf("%s; trying again in %.1fs", failure.what, wait.Seconds())})
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (r retrying) limit(kind Kind) int {
	switch kind {
	case Transient:
		return r.retries
	case Unreachable, Silent:
		return min(r.retries, deadRetries)
	default:
		return 0
	}
}
