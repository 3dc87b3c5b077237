package viz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

const (
	clusterStyle = `style="filled,rounded", penwidth=1.6, fillcolor="#d6e8f5", color="#0072b2", margin=10`
	partStyle    = `fillcolor="#ffffff", color="#0072b2", fontsize=9, width=0.3, height=0.25`
	linkStyle    = `color="#0072b2"`
)

// cluster draws a node as a frame around its parts. Each setting goes to the
// part that claims it, and the rest to the frame.
func (d *diagram) cluster(id string, heading []string, unclaimed []settings.Setting, parts []graph.Part, links []graph.Link) anchors {
	claim := func(keys []string) []string {
		var claimed []settings.Setting
		unclaimed = slices.DeleteFunc(unclaimed, func(s settings.Setting) bool {
			if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(s.Key+".", key+".") }) {
				return false
			}
			if len(keys) == 1 { // the box's name says as much
				s.Key = strings.TrimPrefix(s.Key, keys[0]+".")
			}
			claimed = append(claimed, s)
			return true
		})
		return d.Detail.settingLines(claimed)
	}
	name := func(part int) string { return fmt.Sprint(id, "_", part) }
	end := func(i int) anchors { return anchors{in: name(i), out: name(i), name: parts[i].Name, top: i, bottom: i} }

	fmt.Fprintf(&d.text, "\tsubgraph cluster_%s {\n", id)
	for i, part := range parts {
		d.add("\t%s [label=%s, %s]", name(i), quote(append([]string{part.Name}, claim(part.Keys)...)...), partStyle)
	}
	for _, link := range links {
		if link.Delayed && d.drawStub(end(link.From), end(link.To), "style=dashed, "+linkStyle, "") {
			continue
		}
		d.text.WriteString("\t")
		if link.Delayed {
			d.addBackEdge(name(link.From), name(link.To), "style=dashed, "+linkStyle)
		} else {
			d.add("%s -> %s [%s]", name(link.From), name(link.To), linkStyle)
		}
	}
	d.drawArrivals()
	d.add("\t{rank=sink; %s}", name(len(parts)-1))
	// A list whose members are drawn needs no line of its own.
	unclaimed = slices.DeleteFunc(unclaimed, func(s settings.Setting) bool {
		return slices.ContainsFunc(parts, func(p graph.Part) bool { return slices.Contains(p.Keys, s.Key+".0") })
	})
	d.endFrame(append(heading, d.Detail.settingLines(unclaimed)...), clusterStyle)
	return anchors{in: name(0), out: name(len(parts) - 1), stop: ", minlen=2, lhead=cluster_" + id, bottom: len(parts) - 1}
}
