package snowflake_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/snowflake/snowflake"
)

func TestPublishedIDs(t *testing.T) {
	// Each row credits the GitHub repository that states the time and fields.
	// The ID's own time minus the stated one lies between the two offsets.
	for _, c := range []struct {
		layout                   string
		id                       snowflake.ID
		stated                   string
		minOffsetMS, maxOffsetMS int64
		fields                   string
	}{
		{"twitter", 26745802235842561, "2011-01-16T21:01:10Z", 0, 999, ""},                                                                     // sferik/twitter-ruby
		{"twitter", 244093513216696321, "2012-09-07T15:23:23Z", 0, 999, ""},                                                                    // sferik/twitter-ruby
		{"twitter", 412991713435975680, "2013-12-17T17:04:32Z", 0, 999, ""},                                                                    // sferik/twitter-ruby
		{"twitter", 446072592227909632, "2014-03-18T23:56:08Z", 0, 999, ""},                                                                    // sferik/twitter-ruby
		{"twitter", 921026658798325760, "2017-10-19T14:54:01Z", 0, 999, ""},                                                                    // sferik/twitter-ruby
		{"twitter", 506695756406095872, "2014-09-02T06:50:56Z", 0, 999, ""},                                                                    // DocNow/twarc-csv
		{"twitter", 891928810689404928, "2017-07-31T07:49:34Z", 0, 999, ""},                                                                    // DocNow/twarc-csv
		{"twitter", 1182433409450295296, "2019-10-10T23:11:08Z", 0, 999, ""},                                                                   // DocNow/twarc-csv
		{"twitter", 1440717170493689866, "2021-09-22T16:38:35Z", 0, 999, ""},                                                                   // DocNow/twarc-csv
		{"twitter", 1611077073803841538, "2023-01-05T19:08:01Z", 0, 999, ""},                                                                   // DocNow/twarc-csv
		{"twitter", 1157939227653046272, "2019-08-04T09:00:00.000Z", 0, 0, ""},                                                                 // igorbrigadir/twitter-advanced-search
		{"time=41,node=10,sequence=12,epoch=1288834974657", 890399407000784896, "2017-07-27T02:32:16.107Z", 0, 0, "node=1 sequence=0"},         // bwmarrin/snowflake/issues/9
		{"discord", 175928847299117063, "2016-04-30T11:18:25.796Z", 0, 0, "worker=1 process=0 sequence=7"},                                     // discord/discord-api-docs
		{"discord", 867793854505943041, "2021-07-22T15:42:57.744Z", 0, 0, ""},                                                                  // discord/discord-api-docs
		{"discord", 661720242585735168, "2020-01-01T00:00:00.000Z", 0, 0, "worker=1 process=1 sequence=0"},                                     // sapphiredev/utilities
		{"discord", 12345678901234567, "2015-02-04T01:37:19Z", 0, 999, ""},                                                                     // Rapptz/discord.py
		{"discord", 123456789012345678, "2015-12-07T16:13:12Z", 0, 999, ""},                                                                    // Rapptz/discord.py
		{"discord", 1000000000000000000, "2022-07-22T11:22:59Z", 0, 999, ""},                                                                   // Rapptz/discord.py
		{"instagram", 2574092718364154697, "2021-05-15T10:49:45Z", 0, 999, ""},                                                                 // subzeroid/instagrapi
		{"instagram", 2574187014843321420, "2021-05-15T13:57:06Z", 0, 999, ""},                                                                 // subzeroid/instagrapi
		{"instagram", 2592252466151482347, "2021-06-09T12:09:56Z", 0, 999, ""},                                                                 // subzeroid/instagrapi
		{"instagram", 2573355619819242434, "2021-05-14T10:25:16Z", 0, 999, ""},                                                                 // subzeroid/instagrapi
		{"mastodon", 103270115826048975, "2019-12-08T03:48:33.901Z", -100, 5000, ""},                                                           // mastodon/documentation
		{"mastodon", 108914430312582020, "2022-08-30T23:31:58.006Z", -100, 5000, ""},                                                           // mastodon/documentation
		{"mastodon", 109348699525106378, "2022-11-15T16:12:20.310Z", -100, 5000, ""},                                                           // mastodon/documentation
		{"mastodon", 108965430868193066, "2022-09-08T23:42:04.731Z", -100, 5000, ""},                                                           // mastodon/documentation
		{"mastodon", 116131056935959117, "2026-02-25T11:35:01.394Z", -100, 5000, ""},                                                           // mastodon/documentation
		{"mastodon", 109348684737626801, "2022-11-15T16:08:30.000Z", -100, 5000, ""},                                                           // mastodon/documentation
		{"sonyflake", 314948827708654619, "2020-08-12T17:35:29.98Z", 0, 0, ""},                                                                 // obsidianforensics/unfurl
		{"time=29,worker=21,sequence=13,tick=1s,epoch=1474300800000", 180363646902239241, "2017-01-19T04:15:46Z", 0, 0, "worker=4 sequence=9"}, // baidu/uid-generator
		{"tsid", must(snowflake.Base32.Parse("0123456789ABC")), "2020-04-15T22:31:02.458Z", 0, 0, ""},                                          // f4b6a3/tsid-creator

		{"discord", 555780371086704681, "2019-03-14T15:52:46.367Z", 0, 0, "worker=1 process=0 sequence=41"},
		{"sonyflake", 133591991580950539, "2017-03-10T14:37:12.030Z", 0, 0, ""},
		{"unix", 7046923580470329344, "2023-03-29T19:18:27.093Z", 0, 0, "worker=1 process=0 sequence=0"},
		{"unix", 7046923580474523649, "2023-03-29T19:18:27.094Z", 0, 0, "worker=1 process=0 sequence=1"},
		{"unix", 7046923588863131650, "2023-03-29T19:18:29.094Z", 0, 0, "worker=1 process=0 sequence=2"},
	} {
		layout := must(snowflake.ParseLayout(c.layout))
		parts := must(layout.Decode(c.id))
		if offset := parts.Time.Sub(must(time.Parse(time.RFC3339, c.stated))).Milliseconds(); offset < c.minOffsetMS || offset > c.maxOffsetMS {
			t.Errorf("%s %d is at %v, stated as %s", layout, c.id, parts.Time, c.stated)
		}
		var fields []string
		for _, f := range layout.Fields()[1:] {
			fields = append(fields, fmt.Sprintf("%s=%d", f.Name, f.Value(c.id)))
		}
		if got := strings.Join(fields, " "); c.fields != "" && got != c.fields {
			t.Errorf("%s %d has %s, stated as %s", layout, c.id, got, c.fields)
		}
	}
}
