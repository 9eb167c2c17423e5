/* Types: making them, reading them from the source, laying them out and naming them. */
#include <stdlib.h>

#include "zeta/front/elab.h"

enum { MAX_TYPE_NAME = 120 };

static const char *const image_names[] = {
    [WEFT_IMAGE_PLANE] = "Plane", [WEFT_IMAGE_YUV] = "Image<Yuv>", [WEFT_IMAGE_RGB] = "Image<Rgb>"};

void weft_elab_init_types(Elab *e)
{
    for (int scalar = WEFT_BOOL; scalar < WEFT_TYPE_COUNT; scalar++) {
        const uint32_t size = weft_type_info((WeftType)scalar)->size;
        Type type = {.kind = TYPE_SCALAR, .scalar = (WeftType)scalar, .leaves = 1, .parts = 1};
        type.size = type.align = type.smallest = size;
        e->scalars[scalar] = type;
        type.literal = true;
        e->literals[scalar] = type;
    }
    for (size_t kind = 0; kind < WEFT_COUNT(e->images); kind++)
        e->images[kind] = (Type){.kind = TYPE_IMAGE,
                                 .image = (WeftImageKind)kind,
                                 .has_image = true,
                                 .leaves = 1,
                                 .parts = 1,
                                 .align = 1};
    e->never.kind = TYPE_NEVER;
    e->unit = (Type){.kind = TYPE_TUPLE, .parts = 1, .align = 1, .smallest = 8};
    e->closure.kind = TYPE_CLOSURE;
}

static bool can_be_held(Elab *e, const Node *node, const Type *part)
{
    if (part->kind >= TYPE_VEC)
        weft_elab_error(e, node,
                        "%s cannot be part of another value\npass it to helpers as a parameter of "
                        "its own",
                        weft_elab_type_name(e, part));
    return !failed(part) && part->kind < TYPE_VEC;
}

static const Type *keep(Elab *e, const Node *node, const Type *type, uint64_t leaves)
{
    if (type->depth > MAX_TYPE_DEPTH)
        return weft_elab_error(e, node, "this type is nested more than %d deep\nflatten it",
                               MAX_TYPE_DEPTH)
            .type;
    if (leaves > MAX_TYPE_LEAVES || type->parts > MAX_VALUE_LEAVES)
        return weft_elab_error(e, node,
                               "this type is too large\nthe limit is %d numbers; a Vec has none",
                               MAX_TYPE_LEAVES)
            .type;
    return memcpy(NEW(e, Type, 1), type, sizeof *type);
}

const Type *weft_elab_array_type(Elab *e, const Node *node, const Type *item, uint64_t count)
{
    if (!can_be_held(e, node, item))
        return &e->error;
    const Type type = {.kind = TYPE_ARRAY,
                       .scalar = item->scalar,
                       .literal = item->literal,
                       .has_image = item->has_image,
                       .item = item,
                       .count = (uint32_t)count,
                       .leaves = (uint32_t)(count * item->leaves),
                       .depth = item->depth + 1,
                       .parts = item->parts + 1,
                       .size = (uint32_t)(count * item->size),
                       .align = item->align,
                       .smallest = item->smallest};
    if (item->leaves == 0)
        return weft_elab_error(e, node, "an array of %s would hold nothing\ngive its items a value",
                               weft_elab_type_name(e, item))
            .type;
    return keep(e, node, &type, count * item->leaves);
}

static uint32_t round_up(uint32_t size, uint32_t align)
{
    return (size + align - 1) / align * align;
}

const Type *weft_elab_record_type(Elab *e, const Node *node, const Item *declaration, Field *fields,
                                  uint32_t count)
{
    if (count > MAX_MEMBERS)
        return weft_elab_error(e, node, "this tuple has more than %d members\nuse an array",
                               MAX_MEMBERS)
            .type;
    Type type = e->unit;
    type.kind = declaration ? TYPE_STRUCT : TYPE_TUPLE;
    type.declaration = declaration;
    type.fields = fields;
    type.count = count;
    for (uint32_t i = 0; i < count; i++) {
        const Type *part = fields[i].type;
        if (!can_be_held(e, node, part))
            return &e->error;
        fields[i].leaf = type.leaves;
        fields[i].byte = round_up(type.size, part->align);
        type.scalar = i == 0 || type.scalar == part->scalar ? part->scalar : WEFT_VOID;
        type.literal |= part->literal;
        type.has_image |= part->has_image;
        type.leaves += part->leaves;
        type.parts += part->parts;
        type.depth = WEFT_MAX(type.depth, part->depth + 1);
        type.size = fields[i].byte + part->size;
        type.align = WEFT_MAX(type.align, part->align);
        type.smallest = WEFT_MIN(type.smallest, part->smallest);
    }
    type.size = round_up(type.size, type.align);
    return keep(e, node, &type, type.leaves);
}

Field weft_elab_part(const Type *type, uint32_t index)
{
    if (!type->item)
        return type->fields[index];
    return (Field){NULL, type->item, index * type->item->leaves, index * type->item->size};
}

Leaf weft_elab_leaf(const Type *type, uint32_t index)
{
    uint32_t byte = 0;
    while (type->scalar == WEFT_VOID && type->kind != TYPE_IMAGE) {
        uint32_t low = type->item ? index / type->item->leaves : 0;
        for (uint32_t high = type->item ? 0 : type->count; low + 1 < high;) {
            const uint32_t middle = (low + high) / 2;
            *(type->fields[middle].leaf <= index ? &low : &high) = middle;
        }
        const Field part = weft_elab_part(type, low);
        index -= part.leaf;
        byte += part.byte;
        type = part.type;
    }
    return (Leaf){type->scalar, byte + index * type->smallest};
}

int32_t weft_elab_field(Elab *e, const Node *node, const Type *type, const char *name)
{
    weft_elab_charge(e, type->count);
    if (type->kind == TYPE_TUPLE && *name >= '0' && *name <= '9' &&
        strtoull(name, NULL, 10) < type->count)
        return (int32_t)strtoul(name, NULL, 10);
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
        if (same(type->fields[i].name, name))
            return (int32_t)i;

    WeftSuggestion suggestion = {.word = name};
    const char *hint = "a tuple's fields are numbered from .0";
    if (type->kind == TYPE_STRUCT) {
        for (uint32_t i = 0; i < type->count; i++)
            weft_elab_offer(e, &suggestion, type->fields[i].name);
        hint = weft_elab_find_member(e, type->declaration, name)
                   ? "it is a method; call it with '()'"
                   : weft_run_hint(&e->run, &suggestion, "add it to the struct");
    }
    weft_elab_error(e, node, "%s has no field '%s'\n%s", weft_elab_type_name(e, type), name, hint);
    return -1;
}

static const Type *record(Elab *e, const Node *node, const Item *declaration)
{
    Field *fields = NEW(e, Field, node->count);
    uint32_t count = 0;
    for (const Node *member = node->list; member; member = member->next) {
        weft_elab_charge(e, declaration ? count : 0);
        for (uint32_t i = 0; declaration && i < count; i++)
            if (same(fields[i].name, member->name))
                weft_elab_error(e, member, "the field '%s' is declared twice\nrename one of them",
                                member->name);
        fields[count].name = declaration ? member->name : NULL;
        fields[count++].type = weft_elab_type(e, declaration ? member->a : member);
    }
    return weft_elab_record_type(e, node, declaration, fields, count);
}

const Type *weft_elab_item_type(Elab *e, const Node *use, const Item *item)
{
    const Node *node = item->node;
    if (node->kind != NODE_STRUCT && node->kind != NODE_ALIAS)
        return weft_elab_error(e, use, "'%s' is not a type\nit is defined on line %u", node->name,
                               (unsigned)node->span.line)
            .type;
    ItemState *state = &e->items[item->id];
    if (state->progress == ITEM_BUSY)
        return weft_elab_error(e, use,
                               "'%s' contains itself\nZeta has no heap, so every type has a fixed "
                               "size",
                               node->name)
            .type;
    if (state->progress == ITEM_UNSEEN) {
        Isolation isolation;
        state->progress = ITEM_BUSY;
        weft_elab_isolate(e, &isolation, item);
        state->type =
            node->kind == NODE_STRUCT ? record(e, node, item) : weft_elab_type(e, node->b);
        weft_elab_rejoin(e, &isolation);
        state->progress = ITEM_DONE;
    }
    return state->type;
}

static const Type *sequence(Elab *e, const Node *node, TypeKind kind, const Node *item_node)
{
    const Type *item = weft_elab_type(e, item_node);
    if (!can_be_held(e, node, item))
        return &e->error;
    if (item->leaves == 0 || (item->has_image && kind == TYPE_VEC))
        return weft_elab_error(e, item_node,
                               "a Vec cannot hold %s\nit holds numbers, or groups of them",
                               weft_elab_type_name(e, item))
            .type;
    Type *type = NEW(e, Type, 1);
    *type = (Type){.kind = kind, .scalar = item->scalar, .item = item, .smallest = item->smallest};
    return type;
}

static const Type *named(Elab *e, const Node *node)
{
    static const char *const built_in[] = {"Vec", "Plane", "Image", "Colour"};
    const char *name = node->a ? "" : node->name;
    if (weft_zeta_scalar_named(name) != WEFT_VOID)
        return &e->scalars[weft_zeta_scalar_named(name)];
    const Item *item = node->b ? NULL : weft_elab_find(e, node);
    if (item)
        return weft_elab_item_type(e, node, item);
    if (same(name, "Colour"))
        return weft_elab_array_type(e, node, &e->scalars[WEFT_F32], 4);
    if (same(name, "Plane"))
        return &e->images[WEFT_IMAGE_PLANE];
    if (same(name, "Vec") && node->b)
        return sequence(e, node, TYPE_VEC, node->b);
    if (same(name, "Vec"))
        return weft_elab_error(e, node, "a Vec needs the type of its items\nwrite it as Vec<u8>")
            .type;
    if (same(name, "Image")) {
        const char *model = node->b && node->b->kind == NODE_NAME ? node->b->name : "";
        if (same(model, "Yuv") || same(model, "Rgb"))
            return &e->images[same(model, "Yuv") ? WEFT_IMAGE_YUV : WEFT_IMAGE_RGB];
        return weft_elab_error(e, node,
                               "unknown kind of image\nwrite Image<Yuv>, Image<Rgb> or Plane")
            .type;
    }
    WeftSuggestion suggestion = {.word = node->name};
    for (size_t i = 0; i < WEFT_COUNT(built_in); i++)
        weft_elab_offer(e, &suggestion, built_in[i]);
    for (int scalar = WEFT_BOOL; scalar < WEFT_TYPE_COUNT; scalar++)
        weft_elab_offer(e, &suggestion, weft_type_info((WeftType)scalar)->name);
    return weft_elab_unknown_name(e, node, "type", &suggestion,
                                  "numbers have types such as u8, i32 and f32")
        .type;
}

static const Type *array(Elab *e, const Node *node)
{
    const Type *item = weft_elab_type(e, node->a);
    int64_t count;
    if (!weft_elab_known_integer(e, node->b, weft_elab_expression(e, node->b), "an array's length",
                                 1, MAX_TYPE_LEAVES, &count))
        return &e->error;
    return weft_elab_array_type(e, node, item, (uint64_t)count);
}

const Type *weft_elab_type(Elab *e, const Node *node)
{
    weft_elab_enter(e, node);
    const Type *type = &e->error;
    if (node->kind == NODE_NAME)
        type = named(e, node);
    else if (node->kind == NODE_REPEAT)
        type = node->b ? array(e, node) : sequence(e, node, TYPE_SLICE, node->a);
    else if (node->kind == NODE_TUPLE)
        type = record(e, node, NULL);
    else
        weft_elab_error(e, node,
                        "this must be a plain type\nonly a parameter or a 'let' can be a "
                        "reference, or leave its type out");
    e->depth--;
    return type;
}

const Type *weft_elab_declared_type(Elab *e, const Node *node)
{
    if (node && node->kind == NODE_BORROW)
        node = node->a;
    return node && node->kind != NODE_WILDCARD ? weft_elab_type(e, node) : NULL;
}

static void print(WeftText *out, const Type *type)
{
    if (out->size > MAX_TYPE_NAME)
        return;
    switch (type->kind) {
    case TYPE_SCALAR: {
        const WeftType fallback = is_float(type) ? WEFT_F32 : WEFT_I32;
        weft_text_printf(out, "%s", weft_type_info(type->literal ? fallback : type->scalar)->name);
        break;
    }
    case TYPE_ARRAY:
    case TYPE_VEC:
    case TYPE_SLICE:
        weft_text_printf(out, type->kind == TYPE_VEC ? "Vec<" : "[");
        print(out, type->item);
        if (type->kind == TYPE_ARRAY)
            weft_text_printf(out, "; %u", (unsigned)type->count);
        weft_text_printf(out, type->kind == TYPE_VEC ? ">" : "]");
        break;
    case TYPE_TUPLE:
        weft_text_printf(out, "(");
        for (uint32_t i = 0; i < type->count && out->size <= MAX_TYPE_NAME; i++) {
            weft_text_printf(out, "%s", i ? ", " : "");
            print(out, type->fields[i].type);
        }
        weft_text_printf(out, out->size > MAX_TYPE_NAME ? "...)" : ")");
        break;
    default:
        weft_text_printf(out, "%s",
                         type->kind == TYPE_STRUCT    ? type->declaration->node->name
                         : type->kind == TYPE_IMAGE   ? image_names[type->image]
                         : type->kind == TYPE_CLOSURE ? "a closure"
                                                      : "_");
    }
}

const char *weft_elab_type_name(Elab *e, const Type *type)
{
    WeftText text = {0};
    print(&text, type);
    const char *name = text.failed ? NULL : weft_arena_string(&e->run.arena, text.data, text.size);
    weft_text_release(&text);
    if (!name)
        weft_run_abandon(&e->run, WEFT_NO_MEMORY);
    return name;
}
