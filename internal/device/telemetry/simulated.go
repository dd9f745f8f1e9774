package telemetry

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"strings"
	"unsafe"

	"github.com/sluice/sluice/units"
)

// Simulated is the counters of one lane of a simulation. They count from the start of the run, unless they are called
// levels. Bytes are those of whole frames. Under InfiniBand a lane is paused while it lacks credits for its next
// packet.
//
// Each field is a column of a run folder's tables, in this order. A new one goes at the end and is optional, since
// stored runs lack it. Simulated devices show a field if the table of counters has a row of its column's name.
type Simulated struct {
	TxBytes        units.Bytes `column:"tx_bytes"`
	RxBytes        units.Bytes `column:"rx_bytes"`
	Marks          int64       `column:"marks"`
	Drops          int64       `column:"drops"`
	PausesSent     int64       `column:"pauses_sent"`     // changes to pausing the peer
	PausesReceived int64       `column:"pauses_received"` // changes to being paused
	PausedFor      units.Time  `column:"paused_ns"`
	// Queued is a level: what waits to leave by this switch port.
	Queued units.Bytes `column:"queued_bytes"`
	// Held is a level: the buffer charged to the lane, at ingress if it is lossless, and else at egress.
	Held units.Bytes `column:"held_bytes"`
	// PortXmitWait is InfiniBand's count of the 8-byte ticks in which the port had data and sent none.
	// Each is counted at the lowest lane that was waiting, so a port's lanes add up to its counter.
	PortXmitWait int64 `column:"port_xmit_wait"`
	// PeakHeld is the most that was held so far, not counting headroom.
	PeakHeld units.Bytes `column:"peak_held_bytes"`

	// The rest is what real devices count: pause frames with their refreshes and resumes, and only the drops that they
	// notice.
	PauseFramesSent      int64      `column:"pause_frames_sent"`
	PauseFramesReceived  int64      `column:"pause_frames_received"`
	PausingFor           units.Time `column:"pausing_ns"`
	IngressDrops         int64      `column:"ingress_drops"`
	EgressDrops          int64      `column:"egress_drops"`
	CRCErrors            int64      `column:"crc_errors"`
	WatchdogDetections   int32      `column:"watchdog_detections"`
	WatchdogRestorations int32      `column:"watchdog_restorations"`
	Stormed              bool       `column:"stormed"`                   // a level
	LinkDown             bool       `column:"link_down"`                 // a level
	LinkDowns            int32      `column:"link_downs,optional"`       // of the port, in its first lane
	Timeouts             int32      `column:"timeouts,optional"`         // of a NIC's queue pairs
	RetriesExceeded      int32      `column:"retries_exceeded,optional"` // queue pairs that gave up

	// Trims are the packets of UET that a full queue cut down to their headers.
	Trims int64 `column:"trims,optional"`
	// BadPathReports is how often UET's senders at a NIC learnt of a loss, or of a trim before the last hop.
	BadPathReports int64 `column:"bad_path_reports,optional"`
	// LinkReplays are those that link-level retry asked the peer for. Each is also a CRC error.
	LinkReplays int64 `column:"link_replays,optional"`
}

// Column describes one field of Simulated.
type Column struct {
	Name       string
	IsTime     bool // its values are units.Time, and are written in nanoseconds
	IsOptional bool // a stored run may lack it

	offset  uintptr      // of its field in Simulated
	kind    reflect.Kind // Int64, Int32 or Bool
	counter Counter      // means nothing if there are no places
	places  Places
}

// Columns has the fields of Simulated in order.
var Columns []Column

// The table of counters must be complete before this reads it, which only init can be sure of.
func init() {
	fields := reflect.TypeFor[Simulated]()
	for i := range fields.NumField() {
		field := fields.Field(i)
		name, isOptional := strings.CutSuffix(field.Tag.Get("column"), ",optional")
		column := Column{
			Name:       name,
			IsTime:     field.Type == reflect.TypeFor[units.Time](),
			IsOptional: isOptional,
			offset:     field.Offset,
			kind:       field.Type.Kind(),
		}
		if column.kind != reflect.Int64 && column.kind != reflect.Int32 && column.kind != reflect.Bool {
			panic("telemetry: Get and Set do not know the type of " + field.Name)
		}
		if counter, found := counterNamed(name); found {
			column.counter = counter
			column.places = declarations[counter].places
		}
		Columns = append(Columns, column)
	}
}

// IsShown reports whether any simulated device shows the column.
func (c *Column) IsShown() bool { return c.places != notSimulated }

// fieldOf finds the column's field by its offset. A run samples every lane many times, and with reflection
// that took a tenth of its time.
func (c *Column) fieldOf(s *Simulated) unsafe.Pointer { return unsafe.Add(unsafe.Pointer(s), c.offset) }

// Get reads the column's field. True is 1.
func (c *Column) Get(from *Simulated) int64 {
	field := c.fieldOf(from)
	switch c.kind {
	case reflect.Int64:
		return *(*int64)(field)
	case reflect.Int32:
		return int64(*(*int32)(field))
	default:
		return int64(OneIf(*(*bool)(field)))
	}
}

// Set writes the column's field.
func (c *Column) Set(into *Simulated, value int64) {
	field := c.fieldOf(into)
	switch c.kind {
	case reflect.Int64:
		*(*int64)(field) = value
	case reflect.Int32:
		*(*int32)(field) = int32(value)
	default:
		*(*bool)(field) = value > 0
	}
}

// AddSimulated adds those counters of a simulated lane that a device shows in any of some places.
func (l *Lane) AddSimulated(from *Simulated, places Places, hasPFC bool) {
	for i := range Columns {
		column := &Columns[i]
		needsPFC := column.places&OnlyWithPFC != 0
		if column.places&places == 0 || needsPFC && !hasPFC {
			continue
		}
		value := uint64(column.Get(from))
		if column.IsTime {
			value /= uint64(units.Nanosecond)
		}
		if column.kind == reflect.Bool {
			l.Set(column.counter, max(l.Values[column.counter], value))
		} else {
			l.Set(column.counter, l.Values[column.counter]+value)
		}
	}
}

// words is the memory of a Simulated, which has no pointers.
type words [unsafe.Sizeof(Simulated{}) / 8]uint64

// This does not compile once there are more words than the mask of Pack has bits.
const _ = uint64(1) << (len(words{}) - 1)

func wordsOf(c *Simulated) *words { return (*words)(unsafe.Pointer(c)) }

// Pack appends a lane's counters in few bytes, for this process to read again, and reports whether any is not zero.
// Most are zero, so it writes a mask of the other words, and then their values as varints.
func Pack(into []byte, c *Simulated) (packed []byte, isUsed bool) {
	all := wordsOf(c)
	var mask uint64
	for i := len(all) - 1; i >= 0; i-- {
		mask = mask<<1 | min(1, all[i])
	}
	into = binary.AppendUvarint(into, mask)
	for left := mask; left != 0; left &= left - 1 {
		into = binary.AppendUvarint(into, all[bits.TrailingZeros64(left)])
	}
	return into, mask != 0
}

// Unpack reads the first of the lanes that Pack appended.
func Unpack(packed []byte) (c Simulated, rest []byte) {
	mask, size := binary.Uvarint(packed)
	rest = packed[size:]
	for ; mask != 0; mask &= mask - 1 {
		wordsOf(&c)[bits.TrailingZeros64(mask)], size = binary.Uvarint(rest)
		rest = rest[size:]
	}
	return c, rest
}
