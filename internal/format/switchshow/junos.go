package switchshow

import (
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/device/switchstat"
)

var (
	physicalTitle = regexp.MustCompile(`^Physical interface: ([^\s,]+) ?, ([^,]+), Physical link is (\w+)`)
	junosSpeed    = regexp.MustCompile(`(?:^|, )Speed: ([^,]+)`)
	junosQueue    = regexp.MustCompile(`^Queue: (\d+),`)
	// junosSection matches the heading of each part that is read, and of those that repeat their names.
	junosSection = regexp.MustCompile(`^(Traffic statistics|[\w ]+ statistics|(?:In|Out)put errors|Queue counters|` +
		`Queue number|Queued|Transmitted|MAC Priority Flow Control|Active alarms|CoS information)\b`)
	// junosRow is a name, perhaps a colon, and then counts or rates.
	junosRow      = regexp.MustCompile(`^([A-Za-z][A-Za-z/ -]*?) ?:? (\d.*)$`)
	junosPriority = regexp.MustCompile(`^Priority ?: (\d) (.*)`)
)

// junosText is how far a port's lines have been read.
type junosText struct {
	*reader
	port, queue switchstat.Place
	section     string
	isIngress   bool // the queues are
}

// readJunosText takes show interfaces extensive and show interfaces queue. Logical interfaces repeat a port's counts.
func (r *reader) readJunosText() {
	if !r.mentions("Physical interface: ") {
		return
	}
	j := junosText{reader: r}
	for line := range r.lines {
		title := physicalTitle.FindStringSubmatch(line)
		queue := junosQueue.FindStringSubmatch(line)
		section := junosSection.FindStringSubmatch(line)
		switch {
		case title != nil:
			j = junosText{reader: r, port: switchstat.Whole(title[1])}
			r.setRow(switchstat.Junos, j.port, []string{switchstat.AdminState, switchstat.OperState}, title[2:])
		case strings.HasPrefix(line, "Logical interface ") || strings.HasPrefix(line, "Physical interface: "):
			j = junosText{reader: r}
		case strings.HasPrefix(line, "Description: "):
		case strings.HasPrefix(line, "Ingress queues:") || strings.HasPrefix(line, "Egress queues:"):
			j.isIngress = line[0] == 'I'
			j.section = ""
		case queue != nil:
			j.queue = j.port.In(queue[1])
		case section != nil:
			j.section = section[1]
		default:
			j.readLine(line)
		}
	}
}

func (j *junosText) readLine(line string) {
	if speed := junosSpeed.FindStringSubmatch(line); speed != nil {
		j.set(switchstat.Junos, j.port, switchstat.Speed, speed[1])
	}
	switch j.section {
	case "Input errors", "Output errors":
		for field := range strings.SplitSeq(line, ",") {
			if name, count, isField := strings.Cut(strings.TrimSpace(field), ": "); isField {
				j.set(switchstat.Junos, j.port, j.section+": "+name, count)
			}
		}
	case "Queue counters":
		// Some releases put the forwarding class after the number.
		const counts = 3
		if cells := strings.Fields(line); len(cells) > counts && !j.isIngress {
			j.setRow(switchstat.Junos, j.port.In(cells[0]),
				[]string{"Queued packets", "Transmitted packets", "Dropped packets"}, cells[len(cells)-counts:])
		}
	case "MAC Priority Flow Control":
		if row := junosPriority.FindStringSubmatch(line); row != nil {
			j.setRow(switchstat.Junos, j.port.In(row[1]), []string{"Priority *, Receive", "Priority *, Transmit"},
				strings.Fields(row[2]))
		}
	default:
		if row := junosRow.FindStringSubmatch(line); row != nil {
			j.readRow(row[1], strings.Fields(row[2]))
		}
	}
}

func (j *junosText) readRow(name string, cells []string) {
	switch j.section {
	case "Traffic statistics", "Ethernet FEC statistics":
		j.set(switchstat.Junos, j.port, name, cells[0])
	case "MAC statistics":
		for i, way := range []string{", Receive", ", Transmit"}[:min(2, len(cells))] {
			j.set(switchstat.Junos, j.port, name+way, cells[i])
		}
	case "Queued", "Transmitted":
		if name == "Packets" || name == "Bytes" {
			name = j.section + " " + name
		}
		if !j.isIngress {
			j.set(switchstat.Junos, j.queue, name, cells[0])
		}
	}
}
