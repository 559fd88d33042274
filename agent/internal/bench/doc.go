// Package bench measures the agent against its goals for speed and cost, on the simulated Kylin. It holds only tests.
//
// A plain test run checks, at a small size, the goals that can be counted: requests, writes, bytes and simulated
// time. The flag -goals measures every goal at full size and prints a table, and -wide times each command at the
// usual size and at ten times that.
// A figure that depends on the machine is printed, and never fails a test.
package bench
