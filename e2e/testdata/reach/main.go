// Command reach succeeds if it can connect: `reach NETWORK ADDRESS`. Without
// arguments, it connects to a loopback listener of its own.
package main

import (
	"log"
	"net"
	"os"
)

func main() {
	target := os.Args[1:]
	if len(target) == 0 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			log.Fatal(err)
		}
		target = []string{"tcp", listener.Addr().String()}
	}
	if _, err := net.Dial(target[0], target[1]); err != nil {
		log.Fatal(err)
	}
}
