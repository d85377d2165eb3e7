//go:build unix && !linux

package store

// A queuePlace stands for a place in the queue for a lock. Here the kernel
// decides the order, since it does not keep byte locks apart from flock's.
type queuePlace struct{}

func joinQueue(uintptr) queuePlace { return queuePlace{} }

func (queuePlace) isFirst() bool { return true }
func (queuePlace) awaitTurn()    {}
func (queuePlace) leave()        {}
