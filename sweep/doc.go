// Package sweep searches for a model's best settings.
//
// A [Study] names a [Space] of parameters, and either a [Recipe] that turns them
// into a model to fit and score, or any [Objective] of them. [Study.Run] asks a [Sampler]
// for trials, hands them to a [Runner] in jobs, and keeps the results in a
// folder from which it can resume. [Study.Fit] fits the winner to all the data.
//
// The seed fixes a study, whatever runs its trials and in whatever order they
// finish. The samplers also work alone; see [Start].
package sweep
