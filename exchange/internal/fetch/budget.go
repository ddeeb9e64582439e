package fetch

// budget caps the bytes in flight: those requested and not yet consumed.
//
// The fetcher calls admit before it sends a request, and release for each chunk once its consumer has returned.
type budget struct {
	limit, inFlight, peak int64
}

// admit counts a request if it fits. With nothing in flight any request fits, or one row larger than the cap could
// never be read.
func (b *budget) admit(bytes int64) bool {
	if b.inFlight > 0 && b.inFlight+bytes > b.limit {
		return false
	}
	b.inFlight += bytes
	b.peak = max(b.peak, b.inFlight)
	return true
}

func (b *budget) release(bytes int64) { b.inFlight -= bytes }
