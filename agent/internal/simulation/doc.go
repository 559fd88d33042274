// Package simulation holds only tests. They drive the real agent against a simulated Kylin through weeks of simulated
// time, and check its promises against what that Kylin really holds. Once the faults stop, every query that can be
// accelerated must be. There are two kinds of history:
//
//   - People (the type world) get in the way of one project, with lost messages, kills and failing builds. Each write
//     of the agent's is judged.
//   - Sources (the type site) change under the real daemon, in several projects, with lagging nodes, proxies, wrong clocks,
//     a Kylin that answers wrongly, and an administrator who steps in. No index may answer with other rows than the source
//     has, past the promised time.
//
// A seed decides a whole history, and a failure prints its seed and a trace:
//
//	go test ./agent/internal/simulation                                a quick batch, and a simulated year
//	make soak                                                          a long batch
//	go test ./agent/internal/simulation -run SoakSources -seed 42 -v   one history, with its trace
package simulation
