package ibroute

import (
	"testing"

	"github.com/sluice/sluice/internal/ib"
	"github.com/sluice/sluice/internal/ib/ibtest"
)

func compute(t testing.TB, f *ib.Fabric, options Options) ib.Tables {
	t.Helper()
	tables, err := Compute(f, options)
	if err != nil {
		t.Fatal(err)
	}
	return tables
}

// requireSound walks from every switch to every LID, and looks for a cycle among the turns taken.
func requireSound(t *testing.T, f *ib.Fabric, tables ib.Tables) {
	t.Helper()
	after := map[ib.End]map[ib.End]bool{}
	for _, node := range f.Nodes {
		for number, port := range node.Ports {
			for lid := range port.LIDs() {
				for from := range ib.NodeID(len(f.Nodes)) {
					last := ib.End{Node: from, Port: tables.Next(from, lid)}
					if !f.IsSwitch(from) || (node.Kind != ib.Switch && !port.Linked()) || (number == 0 && f.Nodes[from].GUID == node.GUID && last.Port == 0) {
						continue
					}
					if !tables.Walk(f, last, lid, func(e ib.End) {
						if e != last {
							if after[last] == nil {
								after[last] = map[ib.End]bool{}
							}
							after[last][e], last = true, e
						}
					}) {
						t.Fatalf("%s does not reach LID %d", f.Nodes[from].Description, lid)
					}
				}
			}
		}
	}
	onPath, done := map[ib.End]bool{}, map[ib.End]bool{}
	var visit func(ib.End)
	visit = func(e ib.End) {
		if onPath[e] {
			t.Fatalf("a credit loop runs through %v", e)
		}
		if !done[e] {
			onPath[e], done[e] = true, true
			for next := range after[e] {
				visit(next)
			}
			onPath[e] = false
		}
	}
	for e := range after {
		visit(e)
	}
}

func TestAnyConnectedFabricIsRoutedWithoutALoop(t *testing.T) {
	for seed := range uint64(150) {
		f := ibtest.Random(seed, 1+int(seed%30), int(seed*7%40))
		if seed%2 == 0 {
			ibtest.AddAggregationNodes(f)
		}
		ibtest.AssignLIDs(f, uint8(seed%3))
		requireSound(t, f, compute(t, f, Options{}))
	}
}

func TestBisection(t *testing.T) {
	degraded := ibtest.FatTree(8)
	ibtest.Degrade(degraded, 1, 24)
	for name, c := range map[string]struct {
		fabric *ib.Fabric
		least  float64
	}{ // OpenSM's best loop-free engine on fabrics of these shapes
		"two levels":   {ibtest.LeafSpine(12, 6, 6), 0.845},
		"three levels": {ibtest.FatTree(12), 0.720},
		"degraded":     {degraded, 0.660},
		"ring":         {ibtest.Ring(5, 2), 0.738},
		"torus":        {ibtest.Torus(5, 5, 2), 0.598},
	} {
		got, err := Bisection(c.fabric, compute(t, c.fabric, Options{}))
		t.Log(name, got)
		if err != nil || got.OneWay < c.least-0.003 {
			t.Errorf("%s: %+v, %v; want %v", name, got, err, c.least)
		}
	}
}
