//nolint:misspell // as printed
package lldp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/textfile"
)

// forms has one list in each form: port 1 has heard Ethernet7 of spine1, and port 2 Ethernet8 of spine2.
// The key gives the name of a port, less its number.
var forms = map[[2]string]string{
	{"lldpctl", "swp"}: `-----
LLDP neighbors:
-----
Interface:    swp1, via: LLDP, RID: 1, Time: 0 day, 00:10:00
  Chassis:
    ChassisID:    mac 02:00:00:00:00:01
    SysName:      spine1
  Port:
    PortID:       ifname Ethernet7
-----
Interface:    swp2, via: LLDP, RID: 2, Time: 0 day, 00:10:00
  Chassis:
    ChassisID:    mac 02:00:00:00:00:02
    SysName:      spine2
  Port:
    PortID:       ifname Ethernet8
`,
	{"keyvalue", "bond0."}: `lldp.bond0.1.via=LLDP
lldp.bond0.1.chassis.name=spine1
lldp.bond0.1.port.ifname=Ethernet7
lldp.bond0.2.via=LLDP
lldp.bond0.2.chassis.name=spine2
lldp.bond0.2.port.ifname=Ethernet8
`,
	{"json", "eth"}: `{"lldp": {"interface": [
{"eth1": {"chassis": {"spine1": {"id": {"value": "a"}}}, "port": {"id": {"value": "Ethernet7"}}}},
{"eth2": {"chassis": {"spine2": {"id": {"value": "b"}}}, "port": {"id": {"value": "Ethernet8"}}}}]}}
`,
	{"json0", "eth"}: `{"lldp": [{"interface": [
{"name": "eth1", "chassis": [{"name": [{"value": "spine1"}]}], "port": [{"id": [{"value": "Ethernet7"}]}]},
{"name": "eth2", "chassis": [{"name": [{"value": "spine2"}]}], "port": [{"id": [{"value": "Ethernet8"}]}]}]}]}
`,
	{"xml", "eth"}: `<?xml version="1.0" encoding="UTF-8"?>
<lldp label="LLDP neighbors">
<interface name="eth1"><chassis><name>spine1</name></chassis><port><id>Ethernet7</id></port></interface>
<interface name="eth2"><chassis><name>spine2</name></chassis><port><id>Ethernet8</id></port></interface>
</lldp>
`,
	{"EOS", "Et"}: `Port       Neighbor Device ID       Neighbor Port ID       TTL
---------- ------------------------ ---------------------- ---
Et1        spine1                   Ethernet7              120
Et2        spine2                   Ethernet8              120
`,
	{"EOS in detail", "Ethernet"}: `Interface Ethernet1 detected 1 LLDP neighbors:
  - Chassis ID type: MAC address (4)
    Port ID     : "Ethernet7"
  - System Name: "spine1"
    Port ID                 : 0
Interface Ethernet2 detected 1 LLDP neighbors:
  - Chassis ID type: MAC address (4)
    Port ID     : "Ethernet8"
  - System Name: "spine2"
Interface Ethernet3 detected 0 LLDP neighbors:
`,
	{"EOS's JSON", "Ethernet"}: `{"lldpNeighbors": [
{"port": "Ethernet1", "neighborDevice": "spine1", "neighborPort": "Ethernet7"},
{"port": "Ethernet2", "neighborDevice": "spine2", "neighborPort": "Ethernet8"}]}
`,
	{"EOS's JSON in detail", "Ethernet"}: `{"lldpNeighbors": {"Ethernet3": {"lldpNeighborInfo": []},
"Ethernet1": {"lldpNeighborInfo": [{"systemName": "spine1", "neighborInterfaceInfo": {"interfaceId": "\"Ethernet7\""}}]},
"Ethernet2": {"lldpNeighborInfo": [{"systemName": "spine2", "neighborInterfaceInfo": {"interfaceId": "Ethernet8"}}]}}}
`,
	{"NX-OS", "Eth1/"}: `Device ID            Local Intf      Hold-time  Capability  Port ID
spine1               Eth1/1          120        BR          Ethernet7
spine2
                     Eth1/2          120                    Ethernet8
Total entries displayed: 2
`,
	{"NX-OS in detail", "Eth1/"}: `Chassis id: 0200.0000.0001
Port id: Ethernet7
Local Port id: Eth1/1
System Name: spine1

Chassis id: 0200.0000.0002
Port id: Ethernet8
Local Port id: Eth1/2
System Name: spine2
`,
	{"NX-OS's JSON", "Eth1/"}: `{"TABLE_nbor": {"ROW_nbor": [
{"chassis_id": "spine1", "l_port_id": "Eth1/1", "port_id": "Ethernet7"},
{"chassis_id": "spine2", "l_port_id": "Eth1/2", "port_id": "Ethernet8"}]}}
`,
	{"NX-OS's JSON in detail", "Eth1/"}: `{"TABLE_nbor_detail": {"ROW_nbor_detail": [
{"chassis_id": "a", "sys_name": "spine1", "l_port_id": "Eth1/1", "port_id": "Ethernet7"},
{"chassis_id": "b", "sys_name": "spine2", "l_port_id": "Eth1/2", "port_id": "Ethernet8"}]}}
`,
	{"Junos", "et-0/0/"}: `Local Interface    Parent Interface    Chassis Id          Port info          System Name
et-0/0/1           -                   02:00:00:00:00:01   Ethernet7          spine1
et-0/0/2           ae0                 02:00:00:00:00:02   Ethernet8          spine2
`,
	{"Junos's XML", "et-0/0/"}: `<rpc-reply>
  <lldp-neighbors-information style="brief">
    <lldp-neighbor-information><lldp-local-port-id>et-0/0/1</lldp-local-port-id>
      <lldp-remote-port-id>Ethernet7</lldp-remote-port-id><lldp-remote-system-name>spine1</lldp-remote-system-name>
    </lldp-neighbor-information>
    <lldp-neighbor-information><lldp-local-interface>et-0/0/2</lldp-local-interface>
      <lldp-local-port-id>513</lldp-local-port-id>
      <lldp-remote-port-id>Ethernet8</lldp-remote-port-id><lldp-remote-system-name>spine2</lldp-remote-system-name>
    </lldp-neighbor-information>
  </lldp-neighbors-information>
</rpc-reply>
`,
	{"OS10", "ethernet1/1/"}: `Loc PortID          Rem Host Name        Rem Port Id          Rem Chassis Id
------------------------------------------------------------------------------
ethernet1/1/1       spine1               Ethernet7            02:00:00:00:00:01
ethernet1/1/2       spine2               Ethernet8            02:00:00:00:00:02
`,
	{"SONiC", "Ethernet"}: `LocalPort    RemoteDevice    RemotePortID    Capability    RemotePortDescr
-----------  --------------  --------------  ------------  -----------------
Ethernet1    spine1          Ethernet7       BR            to leaf1
Ethernet2    spine2          Ethernet8       BR            to leaf1
--------------------------------------------------
Total entries displayed:  2
`,
	{"NVUE", "swp"}: `Interface  Speed  Type  Remote Host  Remote Port
---------  -----  ----  -----------  -----------
swp1       400G   swp   spine1       Ethernet7
swp2       400G   swp   spine2       Ethernet8
swp3              swp
`,
}

func read(t *testing.T, text string) ([]Table, error) {
	t.Helper()
	file, err := textfile.FromBytes("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if !Detect(file) {
		t.Errorf("not detected:\n%s", text)
	}
	return Read(file)
}

func describe(tables []Table) string {
	var text strings.Builder
	for _, table := range tables {
		text.WriteString(table.Device + ":")
		for _, n := range table.Neighbours {
			fmt.Fprintf(&text, " %s to %s %s;", n.Port, n.System, n.PortID)
		}
	}
	return text.String()
}

func TestEachFormGivesTheSameNeighbours(t *testing.T) {
	for form, text := range forms {
		want := fmt.Sprintf(": %s1 to spine1 Ethernet7; %[1]s2 to spine2 Ethernet8;", form[1])
		for _, c := range []struct{ text, want string }{
			{text, want},
			{"\ufeff" + strings.ReplaceAll(text, "\n", " \r\n"), want},
			{"admin@leaf1:~$ show lldp\n" + text + "admin@leaf1:~$ \n", "leaf1" + want},
			{"leaf1: " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\nleaf1: "), "leaf1" + want},
			{"leaf1# show lldp neighbors\n" + text + "leaf1#\n", "leaf1" + want},
			{"admin@leaf1> show lldp neighbors\n" + text + "\n{master:0}\nadmin@leaf1> \n", "leaf1" + want},
		} {
			if tables, err := read(t, c.text); err != nil || describe(tables) != c.want {
				t.Errorf("%s, from %.20q: got %q, %v", form[0], c.text, describe(tables), err)
			}
		}
	}
}

func TestBlankSpaceChangesNothing(t *testing.T) {
	padding := strings.Repeat(" ", 132) + "\n"
	padded := strings.Join([]string{"{", `"lldp": [`, "{", `"interface": [`,
		`{"name": "eth0", "chassis": [{"name": "leaf1"}], "port": [{"id": "swp1"}]}]}]}`}, padding)
	withFormFeed := "Port Neighbor Device ID Neighbor Port ID TTL\n\f\neth0 leaf1 swp1 120\n"
	for _, text := range []string{padded, withFormFeed} {
		if tables, err := read(t, text); err != nil || describe(tables) != ": eth0 to leaf1 swp1;" {
			t.Errorf("%.20q: got %q, %v", text, describe(tables), err)
		}
	}
}

func TestRepliesOfSeveralHostsStayApart(t *testing.T) {
	tables, err := read(t, "a: lldp.eth0.via=LLDP\nb: lldp.eth0.via=LLDP\nb: lldp.eth0.chassis.name=leaf2\n"+
		"a: lldp.eth0.chassis.name=leaf1\na: lldp.eth0.port.ifname=swp1\nb: lldp.eth0.port.ifname=swp2\n")
	if got := describe(tables); err != nil || got != "a: eth0 to leaf1 swp1;b: eth0 to leaf2 swp2;" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDamageIsNamedByItsLine(t *testing.T) {
	nxos := forms[[2]string{"NX-OS", "Eth1/"}]
	for text, want := range map[string]string{
		"lldp.eth0.via=LLDP\n": "f:1: this neighbour has no port or no identity",
		strings.Replace(nxos, "displayed: 2", "displayed: 3", 1): "f:5: the table has 2 rows, and should have 3",
		forms[[2]string{"EOS", "Et"}] + "Et3 spine3\n":           "f:5: expected a row of the table",
		forms[[2]string{"json", "eth"}][:60]:                     "f:2: not the JSON of LLDP's neighbours",
		forms[[2]string{"xml", "eth"}][:100]:                     "f:3: not the XML of LLDP's neighbours",
		`{"result": [{"lldpNeighbors": []}]}`:                    "f:1: has LLDP's neighbours inside other JSON",
	} {
		if _, err := read(t, text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tables, _ := Read(textfile.File{Name: "f", Text: text})
		for _, table := range tables {
			for _, n := range table.Neighbours {
				if n.Port == "" || n.Line < 1 || n.Line > strings.Count(text, "\n")+1 {
					t.Errorf("%+v", n)
				}
			}
		}
	})
}
