package view

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/mitchellh/go-wordwrap"

	"slipway.dev/slipway/internal/console"
	"slipway.dev/slipway/internal/engine"
)

// Graph is a tree of objects, with their resources and what those depend on.
type Graph struct {
	vertices []vertex
	edges    []edge
}

type vertex struct {
	lines             []string
	resource, blocked bool
}

// edge goes from an owner to what it has, or from a resource to one that it needs.
type edge struct {
	from, to int
	needs    bool
}

// GraphOf returns the graph of n and all below it.
func GraphOf(n *Node) *Graph {
	g := &Graph{}
	g.addObject(n)
	if SimulatedOn(n.Root().Object) != "" {
		g.vertices[0].lines = append(g.vertices[0].lines, "(simulated)")
	}
	return g
}

func (g *Graph) addObject(n *Node) int {
	state, _, note := n.state()
	wait := n.GetProgress().Waiting
	own := g.add(vertex{blocked: wait != nil && n.speaksForItself() && wait.Fix != "" && state != "Paused"}, n.Key().Kind+" "+n.GetName(), state, note)

	entries, byKey := LedgerOf(n.Object).Entries, map[string]int{}
	for _, entry := range entries {
		if entry.Type == engine.SearchType && entry.Problem == nil {
			continue
		}
		row := entryRow(entry, time.Time{})
		if entry.Problem != nil && !entry.State.Stays() && !entry.LeftOut() && n.causeOf(entry).Blocked {
			row[1] = "Blocked"
		}
		byKey[entry.Key] = g.add(vertex{resource: true, blocked: row[1] == "Blocked"}, row[0], row[1], row[3])
		g.edges = append(g.edges, edge{from: own, to: byKey[entry.Key]})
	}
	for _, entry := range entries {
		for _, key := range entry.DependsOn {
			from, shown := byKey[entry.Key]
			if to, known := byKey[key]; shown && known {
				g.edges = append(g.edges, edge{from, to, true})
			}
		}
	}
	for _, child := range n.Children {
		below := g.addObject(child)
		g.edges = append(g.edges, edge{from: own, to: below})
	}
	return own
}

func (g *Graph) add(v vertex, name, state, note string) int {
	const width = 40
	v.lines = []string{console.OneLine(name), state}
	if note != "" {
		v.lines = append(v.lines, strings.Split(wordwrap.WrapString(console.OneLine(note), width), "\n")...)
	}
	g.vertices = append(g.vertices, v)
	return len(g.vertices) - 1
}

// label joins a vertex's lines, each made safe for a language.
func (v vertex) label(escape func(string) string, separator string) string {
	escaped := make([]string, len(v.lines))
	for i, line := range v.lines {
		escaped[i] = escape(line)
	}
	return strings.Join(escaped, separator)
}

// Graphviz reads entities and backslashes even in a quoted label.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// DOT returns the graph for Graphviz.
func (g *Graph) DOT() string {
	var text strings.Builder
	text.WriteString("digraph slipway {\n  rankdir=LR\n  node [shape=box]\n")
	for i, v := range g.vertices {
		var style string
		if v.resource {
			style += ", style=rounded"
		}
		if v.blocked {
			style += ", color=red, fontcolor=red, penwidth=2"
		}
		fmt.Fprintf(&text, "  n%d [label=\"%s\"%s]\n", i, v.label(dotEscaper.Replace, `\n`), style)
	}
	for _, e := range g.edges {
		var style string
		if e.needs {
			style = " [style=dashed]"
		}
		fmt.Fprintf(&text, "  n%d -> n%d%s\n", e.from, e.to, style)
	}
	return text.String() + "}\n"
}

// escapeMermaid lets little through, since a label may hold HTML, Markdown, formulas and icons.
func escapeMermaid(line string) string {
	var text strings.Builder
	for _, r := range line {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -.,/()", r) {
			text.WriteRune(r)
		} else {
			fmt.Fprintf(&text, "#%d;", r)
		}
	}
	return text.String()
}

// Mermaid returns the graph as a Mermaid flowchart.
func (g *Graph) Mermaid() string {
	var text strings.Builder
	text.WriteString("flowchart LR\n  classDef blocked stroke:red,color:red,stroke-width:2px\n")
	for i, v := range g.vertices {
		shape := "  n%d[\"%s\"]\n"
		if v.resource {
			shape = "  n%d(\"%s\")\n"
		}
		fmt.Fprintf(&text, shape, i, v.label(escapeMermaid, "<br>"))
		if v.blocked {
			fmt.Fprintf(&text, "  class n%d blocked\n", i)
		}
	}
	for _, e := range g.edges {
		arrow := "-->"
		if e.needs {
			arrow = "-.->"
		}
		fmt.Fprintf(&text, "  n%d %s n%d\n", e.from, arrow, e.to)
	}
	return text.String()
}
