package oauth

import (
	"slices"
	"sync"
	"time"
)

// maxExpiring bounds an expiringMap. Past it, the oldest value goes.
const maxExpiring = 200

// An expiringMap keeps values in memory for a short while, each under a secret key.
type expiringMap[T any] struct {
	lifetime time.Duration

	mu    sync.Mutex
	items []expiring[T]
}

type expiring[T any] struct {
	token
	value T
}

func newExpiringMap[T any](lifetime time.Duration) *expiringMap[T] {
	return &expiringMap[T]{lifetime: lifetime}
}

func (s *expiringMap[T]) put(key string, value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = latest(append(s.items, expiring[T]{token{hash(key), time.Now().Add(s.lifetime)}, value}), maxExpiring)
}

func (s *expiringMap[T]) get(key string) (value T, ok bool) {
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

func (s *expiringMap[T]) remove(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hashed := hash(key)
	s.items = slices.DeleteFunc(s.items, func(item expiring[T]) bool { return item.Hash == hashed })
}

func (s *expiringMap[T]) removeIf(unwanted func(T) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.items = slices.DeleteFunc(s.items, func(item expiring[T]) bool { return unwanted(item.value) })
}
