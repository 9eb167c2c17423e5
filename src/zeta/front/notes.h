/* What the elaborator does for an inspection. Without one, each hook does nothing.
 *
 * A note is a few stores to a private array that nothing reads: the words of some values to element
 * 0, and then a condition to the element of its site. So notes change no value, and go with the
 * dead code. sheets.c makes a copy in which they are recorded instead. */
#ifndef WEFT_ZETA_FRONT_NOTES_H
#define WEFT_ZETA_FRONT_NOTES_H

#include "zeta/front/elab.h"
#include "zeta/front/inspection.h"

/* docs/debugging.md states the first two. */
enum { MOST_TURNS_SHOWN = 64, MOST_NUMBERS_SHOWN = 256, MOST_SHEET_WORDS = 16384 };

#define NOTES_ARRAY "#notes"
#define SITE_NUMBER "\1" /* Stands for the next number in a site's text. */

typedef struct SiteNumber {
    WeftType type;
    bool is_known; /* Then it takes no words. */
    WeftScalar known;
} SiteNumber;

typedef enum SiteKind { SITE_START, SITE_VALUE, SITE_IMAGE, SITE_FAULT } SiteKind;

typedef struct WeftSite {
    SiteKind kind;
    Span span;
    const char *name, *text;
    const SiteNumber *numbers;
    uint32_t words, sheet;
    uint32_t rank;  /* Of a fault. */
    uint32_t child; /* The sheet of a SITE_IMAGE. */
    /* The sites of one name in one sheet share a limit. This is the first, which has their count,
     * and unless it runs just once, the word that says how often they ran, plus one. */
    uint32_t origin, copies, counter;
} Site;

/* One walk's state. */
typedef struct Notes {
    WeftInspection *inspection;
    uint32_t array, std_files;
    uint32_t sheet;
    WeftValue guard; /* Of code that `&&` would skip, but is computed anyway. */
    WeftValue gate;  /* Whether the frame's branches lead to this closure. */
    struct Notes *outer;
} Notes;

/* A note in the making. */
typedef struct Note {
    Site site;
    SiteNumber numbers[MOST_NUMBERS_SHOWN];
    WeftValue values[MOST_NUMBERS_SHOWN];
    uint32_t count;
} Note;

/* notes.c */

void weft_elab_start_notes(Elab *e, WeftInspection *inspection);
/* Whether `node` is the user's and can be reached, in an inspection of that kind. */
bool weft_elab_probes(const Elab *e, const Node *node);
bool weft_elab_checks(const Elab *e, const Node *node);
void weft_note_add(Elab *e, Note *note, WeftValue value);
void weft_elab_leave_note(Elab *e, const Note *note, WeftValue condition);
/* `&&` or `||` with no branch. The notes of `second` count only where it would have been reached.
 */
WeftValue weft_elab_eager_logic(Elab *e, WeftOp op, WeftValue first, const Node *second);
void weft_elab_open_sheet(Elab *e);
/* While the stage is still open. `image` is NULL if it is not kept. Returns its sheet, or 0. */
uint32_t weft_elab_close_sheet(Elab *e, const Image *image, uint32_t plane);
void weft_elab_finish_filter_notes(Elab *e, Value result);

/* probes.c */

void weft_elab_show(Elab *e, const Node *node, const char *name, Place place);
void weft_elab_show_bindings(Elab *e, const Node *node, const Binding *before);
void weft_elab_show_assignment(Elab *e, const Node *target, Value value);
void weft_elab_show_sheet(Elab *e, const Node *node, uint32_t sheet);
void weft_sheet_position(const WeftInspection *inspection, const int32_t size[2],
                         const int32_t whole[2], int32_t at[2]);

/* checks.c */

void weft_elab_check_index(Elab *e, const Node *node, Place whole, Value index, WeftValue at);
void weft_elab_check_operator(Elab *e, const Node *node, const Operator *op, WeftValue a,
                              WeftValue b, WeftValue result);
void weft_elab_check_function(Elab *e, const Node *call, const char *name,
                              const WeftValue *operands, uint32_t count, WeftValue result);
/* `what` starts the message, which ends in "is NaN". */
void weft_elab_check_numbers(Elab *e, const Node *node, const char *what, Value value);

/* sheets.c. Each replaces `*ir` with a copy that records the notes of one sheet. */

void weft_sheet_record_stage(Elab *e, uint32_t sheet, WeftIr **ir);
void weft_sheet_record_kernel(Elab *e, WeftIr **ir);

/* findings.c */

void weft_site_write(const Site *site, const uint32_t *words, WeftText *out);

/* stages.c. Makes `e->body` a copy of the code that leads here, in `stage` or outside any. */
void weft_elab_copy_code(Elab *e, const Stage *stage);

#endif
