package oauth

import (
	"slices"
	"sync"
	"time"
)

// maxShelved bounds a shelf. Past it, the oldest value goes.
const maxShelved = 200

// A shelf keeps values in memory for a short while, each under a secret key.
type shelf[T any] struct {
	lifetime time.Duration

	mu    sync.Mutex
	items []shelved[T]
}

type shelved[T any] struct {
	token
	value T
}

func newShelf[T any](lifetime time.Duration) *shelf[T] { return &shelf[T]{lifetime: lifetime} }

func (s *shelf[T]) put(key string, value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = latest(append(s.items, shelved[T]{token{hash(key), time.Now().Add(s.lifetime)}, value}), maxShelved)
}

func (s *shelf[T]) get(key string) (value T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hashed := hash(key)
	for _, item := range s.items {
		if item.Hash == hashed && time.Now().Before(item.Expires) {
			return item.value, true
		}
	}
	return value, false
}

func (s *shelf[T]) remove(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hashed := hash(key)
	s.items = slices.DeleteFunc(s.items, func(item shelved[T]) bool { return item.Hash == hashed })
}
