package snowflake

import "time"

// The named layouts. [ParseLayout] knows each by its name in lower case.
var (
	// Twitter is the default: time 41, datacenter 5, worker 5, sequence 12, in ms since 2010-11-04.
	Twitter = named("twitter")
	// Discord has time 42, worker 5, process 5, sequence 12, in ms since 2015.
	Discord = named("discord")
	// Unix has the fields of Discord, in ms since 1970.
	Unix = named("unix")
	// Instagram has time 41, shard 13, sequence 10, in ms since 2011-08-24.
	Instagram = named("instagram")
	// Mastodon has time 48 and sequence 16, in ms since 1970. It has one node.
	Mastodon = named("mastodon")
	// Sonyflake has time 39, sequence 8, machine 16, in 10 ms since 2014-09-01.
	Sonyflake = named("sonyflake")
	// Sonyflake2 has the fields of Sonyflake, in 10 ms since 2025.
	Sonyflake2 = named("sonyflake2")
	// Threads has time 37, sequence 7, thread 19, in 10 ms since 2026-03-20.
	Threads = named("threads")
	// TSID has time 42, node 10, sequence 12, in ms since 2020.
	TSID = named("tsid")
	// JSSafe has time 41, node 5, sequence 7, in ms since 2025. Its IDs stay
	// below 2^53, so a JavaScript number holds them exactly.
	JSSafe = named("jssafe")
)

const ms = time.Millisecond

// Users have stored IDs in each of these, so a row never changes.
var namedLayouts = [...]Layout{
	{"twitter", shape{41, 10, 12, false, "datacenter,worker", 1<<5 | 1, 1288834974657, ms}},
	{"discord", shape{42, 10, 12, false, "worker,process", 1<<5 | 1, 1420070400000, ms}},
	{"unix", shape{42, 10, 12, false, "worker,process", 1<<5 | 1, 0, ms}},
	{"instagram", shape{41, 13, 10, false, "shard", 1, 1314220021721, ms}},
	{"mastodon", shape{48, 0, 16, false, "", 0, 0, ms}},
	{"sonyflake", shape{39, 16, 8, true, "machine", 1, 1409529600000, 10 * ms}},
	{"sonyflake2", shape{39, 16, 8, true, "machine", 1, 1735689600000, 10 * ms}},
	{"threads", shape{37, 19, 7, true, "thread", 1, 1773964800000, 10 * ms}},
	{"tsid", shape{42, 10, 12, false, "node", 1, 1577836800000, ms}},
	{"jssafe", shape{41, 5, 7, false, "node", 1, 1735689600000, ms}},
}

// Layouts returns the named layouts, the default first.
func Layouts() []Layout {
	all := namedLayouts
	return all[:]
}

// named returns the zero Layout for an unknown name.
func named(name string) Layout {
	for _, l := range namedLayouts {
		if l.text == name {
			return l
		}
	}
	return Layout{}
}
