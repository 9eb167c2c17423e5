/* A graph as an application wrote it: in a MediaPipe file, in a BMF file or in code. Nothing in it
 * has been checked but its syntax, and its types of node are only names. */
#ifndef WEFT_GRAPH_APP_BLUEPRINT_H
#define WEFT_GRAPH_APP_BLUEPRINT_H

#include <jansson.h>
#include <weft/node.h>

#include "base/memory.h"
#include "base/text.h"

enum { WEFT_PORT_KINDS = 4 };

/* Where something was written. `file` is NULL for code, and `line` is 0 if it is unknown. */
/* In one graph file. Each takes over 100 bytes once read, whatever it took as text. */
enum { WEFT_MOST_GRAPH_VALUES = 1000000 };

typedef struct WeftPlace {
    const char *file;
    uint32_t line, column;
} WeftPlace;

/* The path of a graph that was given as text alone. It lies in no folder. */
#define WEFT_TEXT_PATH "<text>"

/* The folder of the file that `place` is in, with its last slash, and then `path`; or `path` alone
 * if it is absolute or there is no such file. The caller calls free(). NULL when memory runs out.
 */
char *weft_place_path(WeftPlace place, const char *path);
bool weft_place_has_folder(WeftPlace place);

/* Faults that are reported together, in order of place. A zeroed list is empty. */
typedef struct WeftFaults {
    struct WeftFault *items;
    size_t count, capacity;
    bool out_of_memory;
} WeftFaults;

/* Becomes "file:line:column: error: ...". A last line of "hint: ..." gives the fix. */
void weft_faults_add(WeftFaults *faults, WeftPlace place, const char *format, ...)
    WEFT_PRINTF(3, 4);
/* Adds what a call said when it failed with `status`, after "<subject>: " unless that is NULL. */
void weft_faults_add_error(WeftFaults *faults, WeftPlace place, const char *subject,
                           WeftStatus status, const WeftError *err);
void weft_faults_copy(WeftFaults *faults, const WeftFaults *from);
/* Releases the list. Gives WEFT_INVALID with every fault, or WEFT_OK if there is none. */
WeftStatus weft_faults_finish(WeftFaults *faults, WeftError *err);

/* One port, and the stream or side packet that is joined to it. */
typedef struct WeftLink {
    const char *tag; /* "" if there is none. */
    uint32_t index;
    const char *name;
    const char *type; /* Of an input of the whole graph, if it is stated. */
    WeftPlace place;
    bool back_edge;
    uint32_t sync_set; /* For WEFT_HANDLER_SYNC_SETS; inputs that no set names are in set 0. */
} WeftLink;

/* In the order of their port numbers: by tag, and then by index. */
typedef struct WeftLinks {
    WeftLink *items;
    size_t count, capacity;
} WeftLinks;

typedef enum WeftHandlerKind {
    WEFT_HANDLER_UNSTATED, /* The contract's. */
    WEFT_HANDLER_DEFAULT,
    WEFT_HANDLER_IMMEDIATE,
    WEFT_HANDLER_SYNC_SETS,
    WEFT_HANDLER_FIXED_SIZE,
    WEFT_HANDLER_MUX
} WeftHandlerKind;

typedef struct WeftHandler {
    WeftHandlerKind kind;
    uint32_t trigger_size, target_size; /* FIXED_SIZE, as is the next. */
    bool fixed_min_size;
} WeftHandler;

/* BMF's input managers, where they do more than the node's handler. */
typedef enum WeftManager {
    WEFT_MANAGER_NONE,
    WEFT_MANAGER_DEFAULT,
    WEFT_MANAGER_FRAME_SYNC,
    WEFT_MANAGER_CLOCK_SYNC
} WeftManager;

typedef enum WeftAction {
    WEFT_ACTION_NONE,
    WEFT_ACTION_ADD,
    WEFT_ACTION_REMOVE,
    WEFT_ACTION_RESET
} WeftAction;

/* The program's callback gets `id` when the module calls with `key`. */
typedef struct WeftCallbackBinding {
    int64_t key, id;
} WeftCallbackBinding;

/* What only a BMF file says of a node. */
typedef struct WeftTaskNotes {
    WeftManager manager;
    WeftAction action; /* In an update. */
    bool stands_alone; /* An encoder whose file must appear when an update removes it. */
    const WeftCallbackBinding *bindings;
    size_t binding_count;
} WeftTaskNotes;

/* MediaPipe's option_value: an option of the enclosing graph becomes one of the node's. Each is a
 * path with a slash after every name, as "a/b/", and "" is all the options. */
typedef struct WeftForward {
    const struct WeftForward *next;
    const char *to, *from;
} WeftForward;

typedef struct WeftBlueprintNode {
    const char *type;
    const char *name;   /* NULL: it is named after its type. */
    const char *module; /* The library that has the type, as written, or NULL. */
    WeftPlace place;
    WeftLinks ports[WEFT_PORT_KINDS]; /* By WeftPortKind. */
    WeftHandler handler;
    json_t *options; /* An object that the blueprint owns, or NULL. */
    /* A filter's options in FFmpeg's spelling, in place of or before `options`. */
    const char *option_text;
    const WeftForward *forwards;
    WeftTaskNotes task;
} WeftBlueprintNode;

typedef struct WeftBlueprint {
    const char *path;                 /* NULL for code. */
    const char *type;                 /* Its name as a subgraph, or NULL. */
    WeftLinks ports[WEFT_PORT_KINDS]; /* Of the graph as a whole. */
    WeftBlueprintNode **nodes;
    size_t node_count, node_capacity;
    json_t *options;        /* The defaults of those that it forwards, or NULL. */
    WeftHandler handler;    /* For nodes that state none. */
    int32_t max_queue_size; /* In packets; 0 if unstated, and -1 for no limit. */
    bool report_deadlock;   /* Fail rather than pass `max_queue_size`. */
    bool unordered_inputs;  /* The times of packets that are sent need not rise. */
    bool serves_jobs;       /* BMF's server mode. */
    uint32_t threads;       /* 0 if unstated. */
    WeftArena arena;        /* Holds the nodes and every string. */
} WeftBlueprint;

/* A zeroed blueprint is empty. */
void weft_blueprint_release(WeftBlueprint *blueprint);

/* Copies `type`. NULL when memory runs out. */
WeftBlueprintNode *weft_blueprint_add_node(WeftBlueprint *blueprint, const char *type,
                                           WeftPlace place);
void weft_blueprint_drop_last_node(WeftBlueprint *blueprint);

/* Each adds a link in its place in the order, and copies the strings. The result is good until the
 * next is added. NULL, with a fault, for a port that is taken or when memory runs out. */
WeftLink *weft_links_add(WeftBlueprint *blueprint, WeftLinks *links, const WeftLink *link,
                         WeftFaults *faults);
/* From "name", "TAG:name" or "TAG:index:name". */
WeftLink *weft_links_parse(WeftBlueprint *blueprint, WeftLinks *links, const char *text,
                           WeftPlace place, WeftFaults *faults);

/* The number of the first port at or after TAG:index, and how many ports have `tag`. */
size_t weft_links_seek(const WeftLinks *links, const char *tag, uint32_t index);
size_t weft_links_count(const WeftLinks *links, const char *tag);
size_t weft_links_find(const WeftLinks *links, const char *tag,
                       size_t index); /* Or WEFT_NO_PORT. */

/* Fills an empty blueprint from `text`, or if that is NULL from the file, with whichever reader
 * suits it. It fails if nothing is worth checking, and leaves lesser faults in `faults`. */
WeftStatus weft_blueprint_read(const char *path, const char *text, WeftBlueprint *blueprint,
                               WeftFaults *faults, WeftError *err);

bool weft_graph_text_is_json(const char *text);

/* The readers. Each fills an empty blueprint whose `path` is set, from UTF-8 `text`. It returns
 * false if the syntax was too broken to go on; other faults leave a blueprint worth checking. */
bool weft_pbtxt_read(const char *text, WeftBlueprint *blueprint, WeftFaults *faults);
bool weft_bmf_read(const char *text, WeftBlueprint *blueprint, WeftFaults *faults);
/* For a file whose nodes each have an action. */
bool weft_bmf_read_update(const char *text, WeftBlueprint *blueprint, WeftFaults *faults);

#endif
