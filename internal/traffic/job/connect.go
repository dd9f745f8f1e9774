package job

import (
	"slices"

	"github.com/sluice/sluice/internal/device/graph"
	"github.com/sluice/sluice/internal/files/limit"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/traffic/collective"
	"github.com/sluice/sluice/units"
)

// ConnectionID is a position in Job.Connections.
type ConnectionID uint32

// Connection carries chunks from one rank to another, in order.
type Connection struct {
	Chunks int64 // in the whole job
	Bytes  units.Bytes
	// LargestSend is the most that it carries in one collective, or in one send of a schedule.
	LargestSend units.Bytes
	// Chunk is the most that one message of that send may have, and Window how many may be unacknowledged.
	Chunk  units.Bytes
	Window int32
	// Staging is how long such a message is in the window before the NIC has it.
	Staging units.Time
	// CopyRate is the most at which the library feeds it, flags included; zero for no limit.
	CopyRate units.Rate

	From, To int32 // ranks
	// Via is the GPU that the chunks cross NVLink to: the receiver, one that has the right NIC, or else the
	// sender itself.
	Via graph.GPU
	// Src and Dst are the NICs, unless it has no queue pairs and so stays in its server.
	Src, Dst   graph.NodeID
	QueuePairs int32
	FirstFlow  uint32 // filled in by package traffic
	// IsMessage says that it carries one send of a schedule, and no collective.
	IsMessage bool
	// Family is that of the collectives that it carries, and IsAllToAll says that they are all of that kind.
	Family     Family
	IsAllToAll bool
}

// CrossesFabric reports whether it has queue pairs.
func (c *Connection) CrossesFabric() bool { return c.QueuePairs > 0 }

type ends struct {
	from, to int32
	channel  uint16
	family   Family

	isPointToPoint bool
}

func (r *Row) ends(from, to, channel int) ends {
	return ends{int32(from), int32(to), uint16(channel), r.Family, r.isPointToPoint}
}

func (c *Connection) noteSend(size units.Bytes, op *collective.Op) {
	if size >= c.LargestSend {
		c.LargestSend = size
		c.Chunk = op.Protocol.OnWire(op.Chunk)
		c.Window = int32(op.Window)
		c.CopyRate = units.Rate(op.Protocol.OnWire(units.Bytes(op.Remote.Rate)))
		c.Staging = op.Remote.CopyTime(op.Chunk) + op.Remote.Delay
	}
}

// Connection finds the one that a row uses between two ranks.
func (j *Job) Connection(row *Row, from, to, channel int) ConnectionID {
	id, _ := j.byEnds.find(row.ends(from, to, channel))
	return id
}

// Splits reports whether each chunk is divided among a connection's queue pairs.
func (j *Job) Splits() bool { return j.Spread == "split" }

func (j *Job) connect(from, to, channel int, keepsToRail bool) ConnectionID {
	s := j.servers
	sender := j.GPUs[from]
	receiver := j.GPUs[to]
	c := Connection{From: int32(from), To: int32(to), Via: receiver}
	if from != to && (s.Rate == 0 || s.Of(sender) != s.Of(receiver)) {
		c.Via = sender
		c.Src = s.NIC(sender, channel)
		c.Dst = s.NIC(receiver, channel)
		c.QueuePairs = int32(j.QueuePairs)
		j.moveToRail(&c, keepsToRail)
	}
	j.Connections = append(j.Connections, c)
	return ConnectionID(len(j.Connections) - 1)
}

// moveToRail has a connection leave by the nearest NIC on its receiver's rail that is the job's. With PXN
// its chunks cross NVLink to that NIC's GPU first. Those of a ring or a tree never do: where NVLink has no
// room for that, NCCL reverses the ring in every other server, so that it leaves each on the rail on which
// it enters the next. Leaving by the other GPU's NIC puts the same load on every link.
func (j *Job) moveToRail(c *Connection, keepsToRail bool) {
	s := j.servers
	rail := s.Rail(c.Dst)
	mayMove := s.Rate > 0 && (*j.PXN || keepsToRail)
	if s.Rail(c.Src) == rail || !mayMove {
		return
	}
	for nic := range s.OnRail(c.Src, rail) {
		for gpu, end := s.Behind(nic); gpu < end; gpu++ {
			if !j.owns[gpu] {
				continue
			}
			c.Src = nic
			if !keepsToRail {
				c.Via = gpu
			}
			return
		}
	}
}

// mostBytes keeps every sum of a job's bytes within 63 bits.
const mostBytes = 1e18

// connectGroups makes the connections that the program uses, and adds up what each carries. Errors name
// the key.
func (j *Job) connectGroups(key string) error {
	j.byEnds = make(connectionIndex, j.Ranks)
	var bytes float64
	for i := range j.Rows {
		row := &j.Rows[i]
		bytes += float64(2 * float64(row.Size) * float64(j.mostCalls(i)) * float64(j.Iterations) * float64(j.Ranks))
		if bytes > mostBytes {
			return problem.Key(key, "move more than %g bytes", mostBytes)
		}
		pairs := j.Ranks * (j.Members(row.Family) - 1)
		if row.Kind == collective.AllToAll && pairs > limit.Connections {
			return problem.Key(key, "an all-to-all here needs %d connections; the limit is %d", pairs,
				limit.Connections)
		}
		if row.Kind == collective.AllToAll && len(j.Connections) < pairs {
			j.Connections = slices.Grow(j.Connections, pairs+j.Ranks)
		}
		j.connectRow(i)
		if len(j.Connections) > limit.Connections {
			return problem.Key(key, "need more than the limit of %d connections", limit.Connections)
		}
	}
	j.dropIdleQueuePairs()
	return nil
}

func (j *Job) connectRow(position int) {
	row := &j.Rows[position]
	keepsToRail := j.Library != ideal && !row.isPointToPoint
	f := row.Family
	var part collective.Part
	var groups units.Bytes // that run it
	for group := range j.Groups(f) {
		runs := int64(j.callsOf(position, group) * j.Iterations)
		if runs == 0 {
			continue
		}
		groups++
		for member := 0; member < j.Members(f) && len(j.Connections) <= limit.Connections; member++ {
			op := j.Op(position, group)
			part.Plan(op, j.Group(f, group), member)
			for _, send := range part.Sends {
				from := j.Rank(f, group, member)
				to := j.Rank(f, group, send.Peer)
				key := row.ends(from, to, send.Channel)
				id, known := j.byEnds.find(key)
				if !known {
					id = j.connect(from, to, send.Channel, keepsToRail)
					j.byEnds.add(key, id)
				}
				c := &j.Connections[id]
				c.Family = f
				c.IsAllToAll = row.Kind == collective.AllToAll && (c.IsAllToAll || !known)
				bytes := op.Protocol.OnWire(send.Block) * units.Bytes(send.Blocks)
				c.Chunks += runs * send.Chunks()
				c.Bytes += units.Bytes(runs) * bytes
				c.noteSend(bytes, op)
				if c.CrossesFabric() {
					row.FabricBytes += bytes
				}
			}
		}
	}
	row.FabricBytes /= groups
}

// dropIdleQueuePairs leaves out those whose turn would never come.
func (j *Job) dropIdleQueuePairs() {
	for i := 0; i < len(j.Connections) && !j.Splits(); i++ {
		c := &j.Connections[i]
		c.QueuePairs = int32(min(int64(c.QueuePairs), c.Chunks))
	}
}
