/** Every bound that a user can meet, with its unit and its reason. docs/limits.md lists them. */

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** Bytes in one HTTP body or one RESP command. It holds a 100-million-bit bitmap, and fits an object call. */
export const REQUEST_BYTES_MAX = 16 * MIB;

/** Bytes in one command's reply. A reply is built whole, inside the isolate's 128 MB. */
export const REPLY_BYTES_MAX = 16 * MIB;

/** Bytes of values that one call on the service binding returns. They are held whole, and cross in one message. */
export const BINDING_REPLY_BYTES_MAX = 20 * MIB;

/** Arguments in one command, its name included. Each costs memory beyond its own bytes. */
export const ARGUMENTS_MAX = 1024 * 1024;

/** Bytes in one line of an inline command, as in Redis. */
export const INLINE_BYTES_MAX = 64 * KIB;

/** Bytes in a command from a connection that has not authenticated, so that strangers cannot fill memory. */
export const UNAUTHENTICATED_BYTES_MAX = 16 * KIB;

/** How long a client may read none of a large reply that others need the memory of, before it is dropped. */
export const STALLED_READER_MILLISECONDS = 10_000;

/** Bytes of unread replies, unfinished commands and open transactions that an isolate's clients hold together. */
export const CLIENT_BYTES_MAX = 28 * MIB;

/** How long a client that holds such memory may be still while another waits for it, before it is dropped. */
export const STALLED_CLIENT_MILLISECONDS = 3000;

/** A client that is sending counts as still until this much more of its request has come. So a turn ends in a minute. */
export const MOVING_PART = 1 / 16;

/** TCP connections, WebSockets, event streams and blocked requests in one isolate. Each takes some 15 KB. */
export const CONNECTIONS_MAX = 1200;

/** Bytes of the commands that are blocked on one shard, from all isolates. Each has 2 KiB more, and 128 for a key. */
export const WAITING_BYTES_MAX = 16 * MIB;

/** Bytes in a key: twice what Upstash allows. Keys are compared whole on every use. */
export const KEY_BYTES_MAX = 64 * KIB;

/** Bytes in a string, as in Redis. Past the request limit, strings grow by APPEND, SETRANGE and SETBIT. */
export const STRING_BYTES_MAX = 512 * MIB;

/** Keys in one BITOP, BITOPCOUNT, BITGRID or BITSTREAK, each held open. A year of hourly bitmaps has 8,784. */
export const BITOP_SOURCES_MAX = 10_000;

/** Cells in one BITGRID, which are all held until its pass ends. A year of days by a year of days has 133,956. */
export const GRID_CELLS_MAX = 250_000;

/** Pairs of 8 KiB chunks that one BITGRID may have to compare: some seconds' work. */
export const GRID_CHUNK_PAIRS_MAX = 25_000_000;

/** Bits in one BITSTREAK, over all of its keys. A year of minutes has 527,040. */
export const STREAK_BITS_MAX = 2 ** 20;

/** Groups of sketches in one PFOVERLAP. Each doubles its work, and adds to its error. */
export const OVERLAP_GROUPS_MAX = 8;

/** Offsets that an ID map hands out in its life: one for each bit that a bitmap can have. */
export const ID_MAP_OFFSETS_MAX = STRING_BYTES_MAX * 8;

/** Bytes in a member of a set or a sorted set, or a hash's field. A write has several copies in memory at once. */
export const MEMBER_BYTES_MAX = 4 * MIB;

/** Keys in one union, intersection or difference, or in one ZMPOP, LMPOP or blocking pop. All are held at once. */
export const SOURCE_KEYS_MAX = 10_000;

/** Bytes of members that a union or a difference holds while it merges: one member from each source. */
export const MERGED_MEMBER_BYTES_MAX = 16 * MIB;

/** Bytes of small sets that one SUNION, SINTER, SDIFF or the like holds. Each is read whole, and takes up to 8 KiB. */
export const INLINE_SOURCES_BYTES_MAX = 16 * MIB;

/** Bytes that SORT holds to sort: each element, its weight under BY with ALPHA, and 12 more. A million short ones fit. */
export const SORTED_BYTES_MAX = 32 * MIB;

/** GET patterns in one SORT. Each multiplies the keys that it reads, and what it stores. */
export const SORT_GETS_MAX = 1000;

/** Bytes of pages in one shard past which growth is refused. The platform stops all writes at 10 GB. */
export const SHARD_BYTES_MAX = 9_000_000_000;

/** How far past that the last command that is let in may take a shard. */
export const SHARD_OVERRUN_BYTES_MAX = 9_500_000_000;

/** Seconds of counted work in one command or transaction, on each shard. The platform gives a call 30 by default. */
export const COMMAND_SECONDS = 22;

/** Shards in a database. Commands on the whole database call each of them. */
export const SHARDS_MAX = 256;

/** Bytes in the routing key at which a shard starts. Every Worker keeps them all. */
export const BOUNDARY_BYTES_MAX = KIB;

/** How long a WATCH holds at least. A shard forgets one after twice this, and its EXEC then fails. */
export const WATCH_MILLISECONDS = 3_600_000;

/** How long a write's idempotency key holds at least. It is forgotten within twice this. Retries take seconds. */
export const IDEMPOTENCY_MILLISECONDS = 600_000;

/** Characters in an idempotency key. A UUID has 36. */
export const IDEMPOTENCY_KEY_LENGTH_MAX = 255;

/** Bytes of replies that are kept for a repeat of their request. They are journaled with the write. */
export const KEPT_REPLY_BYTES_MAX = MIB;

/** Unfinished SCAN and ZSCAN positions that a shard remembers. An older cursor starts again from the top. */
export const SCAN_CURSORS_MAX = 65_536;

/** Entries that one SCAN or ZSCAN call visits, whatever its COUNT, so that others get their turn. */
export const SCAN_ENTRIES_MAX = 10_000;

/** Entries that SCAN or HSCAN visits before it returns short of COUNT, since an unfinished scan costs a row. */
export const SCAN_VISITS_MIN = 1000;

/** Bytes of keys or members after which one SCAN or ZSCAN call stops, well within a reply. */
export const SCAN_BYTES_MAX = MIB;

/** Bytes in a glob pattern: enough to spell the longest key. Each takes 32 bytes once compiled. */
export const PATTERN_BYTES_MAX = KEY_BYTES_MAX;

/** Bytes that a glob pattern matches between two stars. Each 32 add a step for every byte searched. */
export const PATTERN_RUN_BYTES_MAX = KIB;

/** Cells in the table of one LCS, the product of the two lengths plus one each, as in Redis. */
export const LCS_CELLS_MAX = STRING_BYTES_MAX / 4;

/** Streams in one XREAD or XREADGROUP, each of which is held open, and watched while the reader waits. */
export const READ_STREAMS_MAX = 10_000;

/** Bytes in the name of a stream's group, consumer or producer, or an idempotent ID. Like a key, it is compared whole on every use. */
export const GROUP_NAME_BYTES_MAX = 64 * KIB;

/** Days that a group's policy may wait before it delivers an entry again. */
export const RETRY_DAYS_MAX = 365;

/** The factor by which a policy's delays grow. With this one, the fifth is past the longest. */
export const BACKOFF_MAX = 1000;

/** Deliveries that a policy may allow before an entry becomes a dead letter. */
export const DELIVERIES_MAX = 1_000_000_000;

/** Dead letters, and their bytes, after which a read leaves a group's others to the next. They are held in memory. */
export const DEAD_LETTERS_PER_READ = 1000;
export const DEAD_LETTER_BYTES_PER_READ = MIB;

/** Bytes of an entry that its dead letter repeats. A larger one, with its origin, might not fit a reply. */
export const DEAD_LETTER_BODY_BYTES_MAX = 15 * MIB;

/** Places and cells that a sorted GEO search may hold while it cannot yet tell which comes next. Each takes some 100 bytes. */
export const GEO_FRONTIER_MAX = 250_000;

/** Vertices in a GEO search's polygon. At worst, each place is tested against every edge. */
export const GEO_VERTICES_MAX = 10_000;

/** IN and NOTIN keys in one GEO search. Each is held open, and asked about every place. */
export const GEO_FILTERS_MAX = 32;

/** Places in one GEOCLAIM, which are held until its reply is whole. */
export const GEO_CLAIMED_MAX = 10_000;

/** Items in a Bloom filter's first layer, as in Redis. It scales past that. */
export const BLOOM_CAPACITY_MAX = 2 ** 30;

/** How many times larger than the last a Bloom filter's next layer may be, as in Redis. */
export const BLOOM_EXPANSION_MAX = 32_768;

/** Layers after which a Bloom filter with EXPANSION 1 starts to double, since every lookup reads each layer. */
export const BLOOM_EQUAL_LAYERS_MAX = 64;

/** Bytes of memory for the Lua interpreter, in an isolate that runs scripts. A script can count on a third of it. */
export const LUA_MEMORY_BYTES = 20 * MIB;

/** Steps in one script, about one for each Lua instruction or byte handled. The clock stands still while it runs. */
export const SCRIPT_STEPS_MAX = 150_000_000;

/** Levels of tables in a script's reply, which would otherwise have no end if a table held itself. */
export const SCRIPT_REPLY_DEPTH_MAX = 1000;

/** Scripts that are kept because EVAL ran them, as in Redis. Those from SCRIPT LOAD do not count. */
export const EVALUATED_SCRIPTS_MAX = 500;

/** Functions in one library. Each FCALL registers them all again. */
export const LIBRARY_FUNCTIONS_MAX = 1000;

/** Bytes in the name of a library or a function, or in a function's description. Each FCALL reads them. */
export const FUNCTION_TEXT_BYTES_MAX = 4 * KIB;

/** A connection's name, and its library's name and version. They are stored with a connection that sleeps. */
export const CLIENT_NAME_BYTES_MAX = KIB;

/** Databases in a deployment besides the default one, and unexpired tokens in a database. Each list is one response. */
export const DATABASES_MAX = 10_000;
export const DATABASE_TOKENS_MAX = 10_000;

/** Characters in the name of a database or a token. A database's is part of its objects' names and of its tokens. */
export const NAME_LENGTH_MAX = 64;

/** Key prefixes in one token, and their bytes in all. They travel in the token, and with each call to a shard. */
export const TOKEN_PREFIXES_MAX = 32;
export const TOKEN_PREFIX_BYTES_MAX = KIB;

/** Bytes in the body of an admin request: more than the longest settings take, however they are escaped. */
export const ADMIN_BODY_BYTES_MAX = 16 * KIB;

/** Bytes in the name of a channel, or in a pattern for channels. With the next but one, it bounds a message's matching. */
export const CHANNEL_BYTES_MAX = KIB;

/** Bytes of a database's subscriptions, each of which counts as its name and 256 more. They are all in memory. */
export const SUBSCRIPTION_BYTES_MAX = 16 * MIB;

/** Bytes of the different patterns that are subscribed to, each with 32 more. Compiled, they take 32 times that. */
export const PATTERN_SUBSCRIPTION_BYTES_MAX = 128 * KIB;

/** Bytes of messages that wait for one commit, each with some 400 more. The largest request fits. */
export const UNSENT_MESSAGE_BYTES_MAX = 20 * MIB;

/** Bytes of messages that a database's subscribers have yet to take. Past it, the furthest behind is disconnected. */
export const SUBSCRIBER_BACKLOG_BYTES_MAX = 24 * MIB;

/** Bytes of one command's arguments that MONITOR shows. Escaped, each may take four. */
export const MONITORED_COMMAND_BYTES_MAX = 64 * KIB;

/** Bytes of lines that MONITOR shows of one batch, transaction or script. They wait in memory for its commit. */
export const MONITORED_BYTES_MAX = 4 * MIB;

/** Objects that share a database's WebSockets. Each takes about 1,000 messages a second, and is billed while awake. */
export const SOCKET_OBJECTS = 8;

/** How long a WebSocket may stay open without a token. */
export const UNAUTHENTICATED_SOCKET_MILLISECONDS = 10_000;

/** How long a subscribed WebSocket has had no traffic when it is stored, so that its objects can sleep. */
export const PARKING_MILLISECONDS = 5000;

/** One SHARD VERIFY call checks so many pages and entries, or stops after about 50 ms of work (effort.ts). */
export const VERIFY_COUNT_MAX = 100_000;
export const VERIFY_STEPS_MAX = 10_000_000;

/** A shard's verification ends once it has found this many. */
export const VERIFY_PROBLEMS_MAX = 100;

/** A row of a file that `skerry load` reads. Without a bound, one unclosed quotation mark would take in all the rest. */
export const LOAD_ROW_BYTES_MAX = MIB;

/** A place's, a user's or an event's name in such a row. A longer one is a misread file. */
export const LOAD_ID_CHARACTERS_MAX = 1000;

/** What a load writes in one request: enough to spread the cost of a call, while other clients wait only briefly. */
export const LOAD_BATCH_ROWS = 10_000;
export const LOAD_BATCH_CHARACTERS = MIB;

/** Snapshots of a database that are being exported at once. Each can keep an old copy of every page. */
export const SNAPSHOTS_MAX = 4;

/** How long a snapshot is kept for an export that has stopped reading. */
export const SNAPSHOT_MILLISECONDS = 900_000;

/** Bytes of a shard's pages, with those that only snapshots need, past which they are dropped. 10 GB stops all writes. */
export const SNAPSHOT_RESERVED_BYTES_MAX = 9_400_000_000;

/** Bytes in one record of a backup: the largest element that a request can store, and its few other fields. */
export const RECORD_BYTES_MAX = REQUEST_BYTES_MAX + KIB;

/** Bytes in one frame of a backup file, which is held whole: a slice of records that ends with the largest. */
export const FRAME_BYTES_MAX = 20 * MIB;

/** Bytes of records that an import sends at once, unless one is larger. They hold a shard for some 100 ms. */
export const IMPORTED_BYTES_PER_REQUEST = 512 * KIB;

/** Bytes in the body of an import request: the largest record, after that of a key with the longest name. */
export const IMPORT_BODY_BYTES_MAX = RECORD_BYTES_MAX + 2 * KEY_BYTES_MAX;

/** How long a large key that is partly imported waits for its next part. */
export const STAGING_MILLISECONDS = 3_600_000;

/** Input that a WebSocket has yet to run, or replies that a relay has yet to send. The largest request or reply fits. */
export const SOCKET_BACKLOG_BYTES_MAX = REQUEST_BYTES_MAX + MIB;

/** Such input of all an isolate's WebSockets. Each may have `SOCKET_SPARED_BYTES` waiting whatever the others do. */
export const SOCKETS_INPUT_BYTES_MAX = 24 * MIB;
export const SOCKET_SPARED_BYTES = 16 * KIB;

/** What the `skerry` command sends ahead of the replies. It is well below a WebSocket's backlog. */
export const SEND_WINDOW_BYTES = 4 * MIB;
