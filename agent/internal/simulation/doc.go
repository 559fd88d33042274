// Package simulation holds only tests. They drive the real agent against a simulated Kylin through weeks of
// simulated time, with lost messages, kills, failing builds and people in the way. After every step they check
// the agent's promises against what the simulated Kylin really holds. Once the faults stop, every query that
// can be accelerated must be.
//
// A seed decides a whole history, and a failure prints its seed and a trace:
//
//	go test ./agent/internal/simulation                                        a quick batch, and a simulated year
//	go test ./agent/internal/simulation -run Soak -timeout 0 -histories 10000  the soak
//	go test ./agent/internal/simulation -run Soak -seed 42 -v                  one history, with its trace
package simulation
