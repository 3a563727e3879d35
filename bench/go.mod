module github.com/snowflake/snowflake/bench

go 1.26.0

replace github.com/snowflake/snowflake => ../

require (
	github.com/bwmarrin/snowflake v0.3.0
	github.com/google/uuid v1.6.0
	github.com/oklog/ulid/v2 v2.1.2
	github.com/rs/xid v1.6.0
	github.com/snowflake/snowflake v0.0.0
	github.com/sony/sonyflake v1.2.0
)
