package external

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider"
)

// Report says what the adoption does. It repeats no secret.
func (p *Plan) Report() string {
	heading := fmt.Sprintf("Cluster %s, from %s, with the ID %s.\n", p.Cluster.Name, p.From, p.ID(""))
	if p.DeleteOnly() {
		heading += "Slipway will do nothing with it but delete it, when you ask.\n"
	}
	var machines [][]string
	for _, machine := range p.Bundle.Machines {
		role := provider.PlacementOf(machine)
		machines = append(machines, []string{machine.Name, cmp.Or(role.Pool, role.Deployment, role.Set, role.Role), string(machine.Spec.Version), "Node " + machine.NodeName()})
	}
	return heading + "\n" + table("Machines", machines) +
		table("Owned, and deleted with the cluster", p.rows(v1alpha1.Created)) +
		table("Borrowed, and never deleted", p.rows(v1alpha1.Borrowed)) +
		table("Left by its delete", p.rows(v1alpha1.Kept)) +
		table("Unchecked", p.rows(v1alpha1.Unchecked)) +
		p.lossReport() + list("Different on the next machine", p.Differences) + list("Notes", p.Notes)
}

// Warnings is the part of the report that an adoption repeats.
func (p *Plan) Warnings() string {
	return table("Unchecked", p.rows(v1alpha1.Unchecked)) + list("Notes", p.Notes)
}

func (p *Plan) rows(state v1alpha1.EntryState) (rows [][]string) {
	for _, obj := range p.Bundle.Objects() {
		for _, entry := range cmp.Or(lifecycle.LedgerOf(obj), &v1alpha1.Ledger{}).Entries {
			if entry.State != state || entry.Type == engine.SearchType || entry.Key == provider.BalancerMemberKey {
				continue
			}
			row := slices.Compact([]string{entry.Type, entry.Name, entry.ID})
			if entry.Problem != nil {
				row = []string{entry.Type, cmp.Or(entry.ID, entry.Name), entry.Problem.Message}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (p *Plan) lossReport() string {
	var lines []string
	for _, loss := range p.Losses {
		if line := loss.Name + ": " + loss.Why; slices.Contains(p.accepted, loss.Name) {
			lines = append(lines, line+" (accepted)")
		} else {
			lines = append(lines, line)
		}
	}
	return list("Not carried over", lines)
}

func table(title string, rows [][]string) string {
	return list(title, strings.FieldsFunc(console.Table(rows), func(r rune) bool { return r == '\n' }))
}

func list(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	text := title + ":\n"
	for _, line := range lines {
		text += "  " + console.OneLine(line) + "\n"
	}
	return text + "\n"
}
