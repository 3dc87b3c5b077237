package sweep

import (
	"context"
	"fmt"
	"slices"
)

// stillValid reports whether a stored trial's result holds in the study as it is now.
func (e *Experiment) stillValid(t Trial) bool {
	switch t.Status {
	case Complete:
		return len(t.Scores) == e.Scoring.Seeds
	case TimedOut:
		return e.Timeout > 0 && e.Timeout.Seconds() <= t.Timeout
	case Failed: // its cause, such as a lack of memory or a mistake in the code, may be gone
		return t.Abandoned
	case Diverged: // a release without signatures kept no valid time of a diverged forecast
		return t.Model != Signature{} || !slices.ContainsFunc(e.Scoring.Measures, isValidTime)
	}
	return true
}

// reopened returns a stored trial to run again. A complete one keeps its seeds.
func (t Trial) reopened() Trial {
	if t.Status != Complete {
		return t.blank()
	}
	t.Status = ""
	return t
}

// verifyStored refuses to resume if this process no longer gives what the folder holds:
// the same models or, for an objective, the same scores. The folder's identity
// cannot tell, since it knows a Go function by its name and a file by its path.
func (d *driver) verifyStored(ctx context.Context, local *evaluator) error {
	samples := d.trialsToVerify()
	if len(samples) == 0 {
		return nil
	}
	job := Job{verify: true}
	for _, t := range samples {
		job.Trials = append(job.Trials, t.blank())
	}
	answers, err := local.Evaluate(ctx, job)
	if err != nil {
		return err
	}
	for k, t := range samples {
		if change := d.describeChange(t, answers[k]); change != "" {
			return fmt.Errorf("sweep: %s %w: trial %d (%s) %s; undo the change, or give a new folder", d.Dir, ErrOtherStudy, t.Number, t.Params, change)
		}
	}
	return nil
}

// trialsToVerify chooses the stored trials to verify. An objective may be slow, so it
// repeats one. Models are quick to build: it takes some of all ages, and the
// first with each listed value.
func (d *driver) trialsToVerify() (samples []Trial) {
	const spread = 16
	stored := inOrder(d.stored)
	if d.Objective.given() {
		best, err := (&Result{Trials: stored, HigherIsBetter: d.result.HigherIsBetter}).Best()
		if err != nil || d.Objective.Noisy {
			return nil
		}
		return []Trial{best}
	}
	stored = slices.DeleteFunc(stored, func(t Trial) bool { return t.Model == Signature{} })
	seen := map[Param]bool{}
	for k, t := range stored {
		wanted := k%(len(stored)/spread+1) == 0
		for i, param := range t.Params {
			if len(d.Space[i].Choices) > 0 && !seen[param] {
				wanted, seen[param] = true, true
			}
		}
		if wanted {
			samples = append(samples, t)
		}
	}
	return samples
}

// describeChange says how a sample differs from its stored trial, or nothing.
func (d *driver) describeChange(was, now Trial) string {
	switch {
	case now.Status == TimedOut:
		return ""
	case now.Status != Complete:
		return "now fails: " + now.Reason
	case !was.Model.matches(now.Model):
		return "now has another model, because the code that builds it or a file that it reads has changed"
	case !d.Objective.given():
		return ""
	}
	for _, g := range d.Objective.Goals {
		before, after := d.result.scores(was, g.Name), d.result.scores(now, g.Name)
		if before != nil && after != nil && !sameScores(before[0][0], after[0][0]) {
			return fmt.Sprintf("had %s %v, and now has %v, so the function has changed or is Noisy", g.Name, before[0][0], after[0][0])
		}
	}
	return ""
}

// covers reports whether the space has the same parameters as an earlier one, and
// all of its values.
func (s Space) covers(earlier Space) bool {
	return slices.EqualFunc(s, earlier, func(d, was Dimension) bool {
		switch {
		case d.Name != was.Name:
			return false
		case len(was.Choices) > 0:
			return !slices.ContainsFunc(was.Choices, func(value string) bool { return !d.contains(value) })
		}
		return len(d.Choices) == 0 && d.Log == was.Log && d.Whole == was.Whole && d.Low <= was.Low && was.High <= d.High
	})
}

// migrate reports whether a stored trial lies in the space, which may have grown or gained
// conditions since. It updates the trial to match, in place: it moves the point, and
// empties the values that are now inactive.
func (s Space) migrate(t Trial) bool {
	if len(t.Point) != len(s) || len(t.Params) != len(s) {
		return false
	}
	s.emptyInactive(t.Params)
	for i, d := range s {
		switch value := t.Params[i].Value; {
		case t.Params[i].Name != d.Name || s.active(i, t.Params) && !d.contains(value):
			return false
		case s.active(i, t.Params) && d.at(min(max(t.Point[i], 0), 1)) != value:
			t.Point[i] = d.locate(value)
		}
	}
	return true
}
