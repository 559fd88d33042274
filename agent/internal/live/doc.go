// Package live holds only tests. They walk the agent's whole job on a Kylin 5, and remove the models that they made.
//
// With no variables set, the server is the simulated one of package kylintest. To use a real one, set
// KYLIN_LIVE_URL, KYLIN_LIVE_USER, KYLIN_LIVE_PASSWORD and KYLIN_LIVE_PROJECT, and run `make test-live`.
// docs/compatibility.md says what the project needs, and lists the other variables.
package live
