/* What the parts of job/islands.h share. */
#ifndef WEFT_JOB_ISLANDS_ISLAND_H
#define WEFT_JOB_ISLANDS_ISLAND_H

#include "job/islands.h"
#include "job/islands/modules.h"
#include "lower/lower.h"
#include "nodes/kernel/ferry.h"

typedef struct WeftIsland WeftIsland;

/* A node of the graph. Only a media node has an island. */
typedef struct WeftMember {
    const WeftCheckedNode *node; /* NULL if it is not among those to add. */
    const char *place;           /* As "node 'scale'". */
    /* The most nodes of other kinds on any path to it. Only media nodes of one stage join, so
     * nothing that leaves an island can come back to it, except over a back edge. */
    size_t stage;
    size_t joined; /* The index of another member of its island, or its own. */
    WeftIsland *island;
    struct WeftMember *next; /* In its island, producers first. */
    WeftDecoderOptions *decoder;

    /* These belong to the description that it was last added to. */
    size_t edition;
    WeftPort *outputs; /* One with no element never has a frame. */
    WeftEncoderOptions *encoder;
} WeftMember;

/* A stream that enters an island. */
typedef struct WeftEntrance {
    WeftIsland *island;
    const WeftWire *wire;
    bool back_edge;
    const WeftMember *reader; /* The first, */
    WeftAvKind kind;          /* and what it takes. */
    /* A decoder's bytes have no gate. They are collected, and the last is its "first frame". */
    bool collects;
    WeftText bytes;
    bool is_optional; /* Its readers can do without it, so its first frame is not awaited. */
    WeftNode *gate;
    WeftPacket *first; /* Until the island is lowered. NULL if the stream has ended empty. */
    int64_t bound;     /* Until its first frame goes in. Under the island's monitor. */
    WeftSource *feed;  /* In the description, or NULL. */
    WeftFerry ferry;
} WeftEntrance;

/* A stream that leaves one. */
typedef struct WeftExit {
    const WeftIsland *island;
    const WeftWire *wire;
    /* The entrance whose frames it gives, none of them at an earlier time; or NULL. */
    WeftEntrance *clock;
    WeftNode *node;
    WeftSink *tap; /* In the description, or NULL if it never has a frame. */
    WeftOrigin origin;
    WeftFerry ferry;
} WeftExit;

struct WeftIsland {
    WeftIslands *all;
    WeftMember *members, **last_member;
    WeftEntrance *entrances;
    WeftExit *exits;
    size_t entrance_count, exit_count;
    WeftNode *starter;
    bool collects, has_first_frames;
    WeftMonitor *monitor;
    WeftDevice *texture_device; /* Its device, with a reference, if a first frame is a texture. */

    WeftDescription description;
    WeftLowering *lowering;
    json_t *plan; /* What it was lowered to, or NULL. */
    WeftIsland *next;
};

struct WeftIslands {
    WeftArena arena;
    WeftMember *members; /* By WeftCheckedNode.index. */
    size_t member_count;
    WeftIsland *first;
    WeftAvDesc av_desc;
    WeftLowerDesc lower_desc;
    const char *device_name; /* As it was asked for, or NULL. */
    WeftNetwork *network;

    WeftMonitor *monitor; /* Islands are lowered one at a time. It guards the rest. */
    size_t editions;
    WeftDevice *device;
};

/* survey.c */

/* Finds the islands, with their entrances and exits. */
WeftStatus weft_islands_survey(WeftIslands *islands, const WeftIslandsDesc *desc, WeftError *err);
WeftMember *weft_islands_producer(const WeftIslands *islands, const WeftWire *wire); /* Or NULL. */
/* Which of a decoder's or an encoder's streams a port is. */
WeftAvKind weft_link_kind(const WeftLink *link);
/* Whether a decoder gives the stream as packets. */
bool weft_islands_is_copied(const WeftIslands *islands, const WeftWire *wire);

/* describe.c */

/* Makes the island's description anew. Before the first frames are there, each entrance is taken
 * to have some, of no particular format. A failure names the member that `*culprit` is. */
WeftStatus weft_island_describe(WeftIsland *island, const WeftMember **culprit, WeftError *err);
/* Puts the member's place before the message of a failure, unless it is there. */
WeftStatus weft_member_blame(const WeftMember *member, WeftStatus status, WeftError *err);
/* After lowering has begun: refuses the options that no library took. */
WeftStatus weft_island_check_use(const WeftIsland *island, const WeftMember **culprit,
                                 WeftError *err);

/* islands.c */

/* Lowers the island into the running network. Its first frames are there. */
WeftStatus weft_island_start(WeftIsland *island, WeftError *err);

/* live.c: hands on the changes that were made to the filters of the description before. */
void weft_island_inherit_changes(WeftIsland *island, const WeftDescription *older);

/* textures.c */

/* If a first frame is a texture, chooses the island's device by it, and lets the results stay on
 * the card. Call it between settling the formats and adding the nodes. */
WeftStatus weft_island_follow_textures(WeftIsland *island, WeftError *err);

/* Each gives a video packet, which only the caller holds, the planes that it must have inside the
 * island, or outside. A failure releases the packet. */
WeftStatus weft_entrance_unpack(WeftEntrance *entrance, WeftPacket *packet, WeftError *err);
WeftStatus weft_exit_pack(WeftExit *exit, WeftPacket *packet, WeftError *err);

/* explain.c */

/* Call it before the nodes run, since they may then plan again at any time. */
WeftStatus weft_island_note_plan(WeftIsland *island, const WeftLowered *lowered, WeftError *err);

/* borders.c */

/* Adds a node for each exit and entrance, and the one that awaits the first frames. */
WeftStatus weft_island_add_borders(WeftIsland *island, WeftError *err);
WeftStatus weft_island_add_empty(WeftNetwork *network, const WeftAvFormat *format, WeftStream **out,
                                 WeftError *err);

/* clocks.c: between the microseconds of an application's streams and the frames' own times */

/* Says what an entrance's first frame shows of its stream. Its strings stay the packet's. */
WeftStatus weft_entrance_format(const WeftEntrance *entrance, WeftFeedDesc *out, WeftError *err);
/* Adds the node after the gate, and gives its stream to the feed. */
WeftStatus weft_entrance_add(WeftEntrance *entrance, WeftError *err);
WeftStatus weft_exit_add(WeftNetwork *network, WeftExit *exit, WeftError *err);

#endif
