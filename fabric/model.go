package fabric

import "github.com/sluice/sluice/units"

// Model holds the details in which simulators differ from real networks and from each other. A
// scenario's compat key is a preset of these.
type Model struct {
	DataOverhead  *units.Bytes `yaml:"data_overhead" doc:"Frame bytes of a data packet beyond its payload. Default 62B: Ethernet, IPv4, UDP, BTH, ICRC and FCS." range:"0B..1KiB"`
	FirstOverhead *units.Bytes `yaml:"first_overhead" doc:"More for a message's first packet. Default 16B, the RETH." range:"0B..1KiB"`
	PadPayload    *bool        `yaml:"pad_payload" doc:"Pad payloads to 4 bytes. Default true."`
	AckSize       units.Bytes  `yaml:"ack_size" doc:"Frame bytes of an ACK or NAK. Default 66B." range:"1B..1KiB"`
	CNPSize       units.Bytes  `yaml:"cnp_size" doc:"Frame bytes of a CNP. Default 78B." range:"1B..1KiB"`
	PauseSize     *units.Bytes `yaml:"pause_size" doc:"Frame bytes of a pause; 0B sends pauses beside the wire, at once. Default 64B." range:"0B..1KiB"`
	Gap           *units.Bytes `yaml:"gap" doc:"Preamble and gap, which take time on the wire but no buffer. Default 20B." range:"0B..1KiB"`
	TelemetrySize *units.Bytes `yaml:"telemetry_size" doc:"What in-band telemetry adds to data and ACKs. Default 42B." range:"0B..1KiB"`
	TelemetryUnit *int         `yaml:"telemetry_unit" doc:"If not 0, telemetry counts sent bytes in 128 and queued bytes in 80 times this. Default 0." range:"0..1024"`

	WholeNanoseconds *bool  `yaml:"whole_nanoseconds" doc:"Round sending and pacing times down to nanoseconds, which makes links too fast. Default false."`
	Hash             string `yaml:"hash" doc:"ECMP hash of the 5-tuple: seeded from the scenario's seed, or HPCC's murmur3. Default seeded." enum:"seeded,murmur3"`
	Notification     string `yaml:"notification" doc:"How a mark returns to a sender that wants CNPs: as a packet, or as a flag in the ACK. Default cnp." enum:"cnp,ack"`
	Release          string `yaml:"release" doc:"A packet's buffer is freed at the start or the end of its sending. Default start." enum:"start,end"`
	Ideal            string `yaml:"ideal" doc:"The ideal completion time: a true lower bound, or HPCC's formula, which holds slowdown at 1 or more and also gives windows their base round trip. Default bound." enum:"bound,hpcc"`

	BookAhead *units.Time `yaml:"book_ahead" doc:"For speed, a packet skips the queue of a switch port that has no other waiting and is free within this time. Only in a fabric with one class of traffic and headroom for the worst case; 0s is exact. Default 200ns." range:"0s..200ns"`

	PausesExpire     *bool       `yaml:"pauses_expire" doc:"False makes a pause last until the resume, with no refresh. Default true."`
	AcksIgnorePause  *bool       `yaml:"acks_ignore_pause" doc:"A paused NIC still sends ACKs. Default false."`
	IgnoreDuplicates *bool       `yaml:"ignore_duplicates" doc:"A receiver does not answer a packet that it already has. Default false."`
	NakRepeat        *units.Time `yaml:"nak_repeat" doc:"A gap is reported again after this long. Default 0s, which means once." range:"0s..1h"`
	BudgetPerPort    *bool       `yaml:"budget_per_port" doc:"Set aside reserve and headroom once a port, however many priorities use them. Default false."`
}
