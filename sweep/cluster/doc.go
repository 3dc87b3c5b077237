// Package cluster spreads work over machines, on NATS JetStream.
//
// A [Coordinator] is a [sweep.Runner]: give it to a study, and start a [Worker]
// on each machine. The coordinator embeds a server, or uses one that is already
// running. The data, the jobs and the results each go through a stream.
// JetStream gives a job to another worker when the first stops renewing its lease.
// The coordinator checks the server every second. It rebuilds what the server has
// lost, and otherwise ends the work with the cause.
//
// Nothing but data travels: a worker runs only code that is compiled into it.
// [Coordinator.Open] and [Worker.Kinds] carry other work than trials.
package cluster
