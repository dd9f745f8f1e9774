package pcap

import (
	"bufio"
	"encoding/binary"
	"time"
)

// Writer writes Ethernet frames as pcap with times in nanoseconds. Errors wait for the Flush of its output.
type Writer struct {
	out  *bufio.Writer
	snap int
}

// WholeFrames is the snap length that cuts nothing, as tcpdump has it.
const WholeFrames = 262144

// NewWriter begins a file that keeps at most snap bytes of each frame.
func NewWriter(out *bufio.Writer, snap int) *Writer {
	const version = 4<<16 | 2
	w := &Writer{out, snap}
	w.words(magicNano, version, 0, 0, uint32(snap), uint32(Ethernet))
	return w
}

func (w *Writer) words(values ...uint32) {
	b := w.out.AvailableBuffer()
	for _, value := range values {
		b = binary.LittleEndian.AppendUint32(b, value)
	}
	w.out.Write(b)
}

// Write adds a frame.
func (w *Writer) Write(at time.Duration, frame []byte) {
	kept := frame[:min(len(frame), w.snap)]
	w.words(uint32(at/time.Second), uint32(at%time.Second), uint32(len(kept)), uint32(len(frame)))
	w.out.Write(kept)
}
