package telemetry

// Job says who runs where.
type Job struct {
	ID         string
	Alias      string   // its other ID, if it is a task of an array
	Name, User string   // may be empty
	Nodes      []string // servers, as the scheduler calls them
	// Start is zero if it is not known, and End is zero while the job runs.
	Start, End Instant
}

// RanIn reports whether the job may have been running at any time from one instant to another.
func (j *Job) RanIn(from, to Instant) bool {
	return j.Start <= to && (j.End == 0 || j.End >= from)
}
