package sweep

import "slices"

// branch is a choice that brings parameters of its own. It looks poor until they
// are tuned, so on its record alone it would get no more trials.
type branch struct {
	dimension  int
	coordinate float64 // the choice's coordinate
}

func (s Space) branches() (branches []branch) {
	for _, child := range s {
		for _, c := range child.Conditions {
			i := s.index(c.Name)
			for _, choice := range s[i].Choices {
				b := branch{i, s[i].locate(choice)}
				if slices.Contains(c.Values, choice) != c.Unless && !slices.Contains(branches, b) {
					branches = append(branches, b)
				}
			}
		}
	}
	return branches
}

// pickBranch gives a share of the trials to the branches that the leader is not in.
func (s *parzenSearch) pickBranch(leader observation) (_ branch, ok bool) {
	const share = 0.3
	others := slices.DeleteFunc(slices.Clone(s.branches), func(b branch) bool { return b.contains(leader) })
	if len(others) == 0 || s.rng.Float64() >= share {
		return branch{}, false
	}
	return others[s.rng.IntN(len(others))], true
}

func (b branch) contains(o observation) bool { return o.centre[b.dimension] == b.coordinate }

// trials keeps the branch's own trials, best first. The leader joins them in second
// place, for the sake of the parameters that all branches share.
func (b branch) trials(told []observation) []observation {
	leader := told[0]
	leader.centre = slices.Clone(leader.centre)
	leader.centre[b.dimension] = b.coordinate
	own := slices.DeleteFunc(slices.Clone(told), func(o observation) bool { return !b.contains(o) })
	return slices.Insert(own, min(1, len(own)), leader)
}
