/* The notes of a probe: values, written as the source would write them. */
#include "zeta/front/notes.h"

enum { LONGEST_TARGET = 40 };

typedef struct Showing {
    Elab *e;
    const Node *node;
    Note note;
    const char *text; /* So far. */
} Showing;

void weft_sheet_position(const WeftInspection *inspection, const int32_t size[2],
                         const int32_t whole[2], int32_t at[2])
{
    for (int axis = 0; axis < 2; axis++)
        at[axis] = (int32_t)((int64_t)inspection->at[axis] * size[axis] / whole[axis]);
}

static void say(Showing *s, const char *first, const char *second)
{
    s->text = weft_run_printf(&s->e->run, "%s%s%s", s->text, first, second);
}

static void show_number(Showing *s, WeftValue value)
{
    const bool fits = s->note.count < MOST_NUMBERS_SHOWN;
    if (fits)
        weft_note_add(s->e, &s->note, value);
    say(s, fits ? SITE_NUMBER : "...", "");
}

static void show_place(Showing *s, Place place);

static void show_pixel(Showing *s, const Image *image)
{
    Elab *e = s->e;
    const WeftInspection *inspection = e->notes->inspection;
    int32_t at[2];
    weft_sheet_position(inspection, image->sizes[0], inspection->whole, at);
    /* An image takes its levels from the first that it reads, which must not become this one. */
    const Image *first_read = e->stage ? e->stage->first_read : NULL;
    const Value pixel = weft_elab_read(e, image, weft_ir_int(e->ir, WEFT_I32, at[0]),
                                       weft_ir_int(e->ir, WEFT_I32, at[1]));
    if (e->stage)
        e->stage->first_read = first_read;
    show_place(s, weft_elab_temporary(e, pixel));
    say(s, weft_run_printf(&e->run, " at [%d, %d]", (int)at[0], (int)at[1]), "");
}

static void show_image(Showing *s, const Image *image)
{
    static const char *const starts[] = {"Yuv { y: ", ", u: ", ", v: ", ", a: "};
    if (image->base.kind != WEFT_IMAGE_YUV) {
        show_pixel(s, image);
        return;
    }
    for (uint32_t i = 0; i < (image->base.has_alpha ? 4U : 3U); i++) {
        const Image plane = weft_elab_plane_of(image, i);
        say(s, starts[i], "");
        show_pixel(s, &plane);
    }
    say(s, " }", "");
}

static void show_parts(Showing *s, Place place)
{
    const Type *type = place.type;
    const bool is_struct = type->kind == TYPE_STRUCT;
    const bool has_names = is_struct && type->count > 0 && !same(type->fields[0].name, "0");
    const bool is_array = type->kind == TYPE_ARRAY;
    say(s, is_struct ? type->declaration->node->name : "",
        has_names  ? " { "
        : is_array ? "["
                   : "(");
    for (uint32_t i = 0; i < type->count; i++) {
        say(s, i ? ", " : "", "");
        if (s->note.count == MOST_NUMBERS_SHOWN) {
            say(s, weft_run_printf(&s->e->run, "and %u more", (unsigned)(type->count - i)), "");
            break;
        }
        if (has_names)
            say(s, type->fields[i].name, ": ");
        show_place(s, weft_elab_step(s->e, place, i, 0));
    }
    say(s, has_names ? " }" : is_array ? "]" : ")", "");
}

static void show_place(Showing *s, Place place)
{
    Elab *e = s->e;
    switch (place.type->kind) {
    case TYPE_SCALAR:
    case TYPE_IMAGE: {
        const Value value = weft_elab_load(e, s->node, place);
        if (value.type->kind == TYPE_SCALAR)
            show_number(s, value.leaves[0]);
        else if (value.type->kind == TYPE_IMAGE)
            show_image(s, weft_elab_image_of(e, value.leaves[0]));
        break;
    }
    case TYPE_ARRAY:
    case TYPE_TUPLE:
    case TYPE_STRUCT:
        show_parts(s, place);
        break;
    case TYPE_VEC:
        say(s, weft_elab_type_name(e, place.type), " of length ");
        show_number(s, weft_elab_vec_length(e, place.storage));
        break;
    default:
        say(s, weft_elab_type_name(e, place.type), "");
    }
}

void weft_elab_show(Elab *e, const Node *node, const char *name, Place place)
{
    if (!weft_elab_probes(e, node) || failed(place.type))
        return;
    Showing s = {e, node, {.site = {SITE_VALUE, node->span, name}}, ""};
    show_place(&s, place);
    s.note.site.text = s.text;
    weft_elab_leave_note(e, &s.note, weft_ir_int(e->ir, WEFT_BOOL, 1));
}

void weft_elab_show_bindings(Elab *e, const Node *node, const Binding *before)
{
    if (!weft_elab_probes(e, node))
        return;
    /* The scope lists the last first. */
    while (before != e->scope) {
        const Binding *next = e->scope;
        for (; next->next != before; next = next->next)
            weft_elab_charge(e, 1);
        weft_elab_show(e, node, next->name, next->place);
        before = next;
    }
}

void weft_elab_show_assignment(Elab *e, const Node *target, Value value)
{
    if (!weft_elab_probes(e, target))
        return;
    const char *text = target->span.source->text + target->span.start;
    const size_t whole = target->span.end - target->span.start;
    size_t size = WEFT_MIN(WEFT_MIN(whole, strcspn(text, "\r\n")), (size_t)LONGEST_TARGET);
    while (size > 0 && size < whole && ((unsigned char)text[size] & 0xC0) == 0x80)
        size--;
    const char *name =
        weft_run_printf(&e->run, "%.*s%s", (int)size, text, size < whole ? "..." : "");
    weft_elab_show(e, target, name, weft_elab_temporary(e, value));
}

void weft_elab_show_sheet(Elab *e, const Node *node, uint32_t sheet)
{
    if (sheet && e->notes->inspection->is_probe)
        weft_elab_leave_note(e, &(Note){.site = {SITE_IMAGE, node->span, .child = sheet}},
                             weft_ir_int(e->ir, WEFT_BOOL, 1));
}
