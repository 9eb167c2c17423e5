#include "device/cpu/loader.h"

#include <string.h>

#include "base/pages.h"
#include "base/processor.h"

/* The records of ELF-64. They have no padding, and the host's byte order is the object's. */
typedef struct Header {
    uint8_t ident[16];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments_at, sections_at;
    uint32_t flags;
    uint16_t size, segment_size, segment_count, section_size, section_count, names_section;
} Header;

typedef struct Section {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entry_size;
} Section;

typedef struct Symbol {
    uint32_t name;
    uint8_t info, other;
    uint16_t section;
    uint64_t value, size;
} Symbol;

typedef struct Relocation {
    uint64_t offset;
    uint32_t type, symbol;
    int64_t addend;
} Relocation;

enum { TYPE_RELOCATABLE = 1, MACHINE_X86_64 = 62 };
enum { PROGBITS = 1, SYMTAB = 2, RELA = 4, REL = 9, UNWIND = 0x70000001 };
enum { ALLOC = 0x2, EXECUTE = 0x4, MERGE = 0x10, STRINGS = 0x20 };
enum { RELOCATE_PC32 = 2, RELOCATE_PLT32 = 4 };
enum { MAX_SECTIONS = 64, MAX_IMAGE = 1 << 30 };

typedef struct Loader {
    const uint8_t *object;
    size_t object_size;
    Section sections[MAX_SECTIONS]; /* Once laid out, `address` is an offset in the pages. */
    size_t section_count;
    const Section *symbols;
    size_t code_size; /* The executable pages come first. */
    WeftLoadedCode image;
} Loader;

/* The steps below return NULL, or their reason to decline. */

static bool fits(uint64_t offset, uint64_t size, uint64_t room)
{
    return offset <= room && size <= room - offset;
}

/* Nothing unwinds through a kernel, so its unwind tables are left out. */
static bool is_mapped(const Section *section)
{
    return (section->flags & ALLOC) && section->type != UNWIND;
}

static const char *read_sections(Loader *loader)
{
    static const uint8_t elf64_little_endian[] = {0x7F, 'E', 'L', 'F', 2, 1, 1};
    Header header;
    if (loader->object_size < sizeof header)
        return "it is too short";
    memcpy(&header, loader->object, sizeof header);
    if (memcmp(header.ident, elf64_little_endian, sizeof elf64_little_endian) != 0 ||
        header.type != TYPE_RELOCATABLE || header.machine != MACHINE_X86_64 ||
        strcmp(weft_processor_arch(), "x86_64") != 0)
        return "it is not an ELF object for an x86-64 host";
    const size_t table_size = header.section_count * sizeof(Section);
    if (header.section_size != sizeof(Section) || header.section_count > MAX_SECTIONS ||
        !fits(header.sections_at, table_size, loader->object_size))
        return "its table of sections is malformed or too long";
    memcpy(loader->sections, loader->object + header.sections_at, table_size);
    loader->section_count = header.section_count;

    for (size_t i = 0; i < loader->section_count; i++) {
        const Section *section = &loader->sections[i];
        if (is_mapped(section) &&
            (section->type != PROGBITS ||
             (section->flags & ~(uint64_t)(ALLOC | EXECUTE | MERGE | STRINGS))))
            return "a section is neither code nor constants";
        if (!fits(section->offset, section->size, loader->object_size))
            return "a section lies outside it";
        if (section->type == REL || (section->type == SYMTAB && loader->symbols))
            return "it has tables of an unusual kind";
        if (section->type == SYMTAB)
            loader->symbols = section;
    }
    if (!loader->symbols || loader->symbols->link >= loader->section_count)
        return "it has no symbols";
    return NULL;
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Gives whole pages to the sections whose EXECUTE flag is `execute`. */
static const char *lay_out(Loader *loader, uint64_t execute)
{
    const size_t page = weft_page_size();
    size_t size = loader->image.size;
    for (size_t i = 0; i < loader->section_count; i++) {
        Section *section = &loader->sections[i];
        if (!is_mapped(section) || (section->flags & EXECUTE) != execute)
            continue;
        const uint64_t alignment = WEFT_MAX(section->alignment, 1);
        if (page % alignment != 0)
            return "a section's alignment is not a part of a page";
        section->address = round_up(size, (size_t)alignment);
        if (!fits(section->address, section->size, MAX_IMAGE))
            return "it is too large";
        size = (size_t)(section->address + section->size);
    }
    loader->image.size = round_up(size, page);
    return NULL;
}

/* The mapped section that defines symbol `index`, or NULL. */
static const Section *read_symbol(const Loader *loader, uint64_t index, Symbol *symbol)
{
    if (index >= loader->symbols->size / sizeof *symbol)
        return NULL;
    memcpy(symbol, loader->object + loader->symbols->offset + index * sizeof *symbol,
           sizeof *symbol);
    if (symbol->section == 0 || symbol->section >= loader->section_count)
        return NULL;
    const Section *section = &loader->sections[symbol->section];
    return is_mapped(section) && symbol->value <= section->size ? section : NULL;
}

static const char *relocate(Loader *loader, const Section *table)
{
    if (table->info >= loader->section_count || table->size % sizeof(Relocation) != 0)
        return "a table of relocations is malformed";
    const Section *target = &loader->sections[table->info];
    for (uint64_t at = 0; is_mapped(target) && at < table->size; at += sizeof(Relocation)) {
        Relocation relocation;
        memcpy(&relocation, loader->object + table->offset + at, sizeof relocation);
        if (relocation.type != RELOCATE_PC32 && relocation.type != RELOCATE_PLT32)
            return "a relocation is not relative";
        Symbol symbol;
        const Section *home = read_symbol(loader, relocation.symbol, &symbol);
        if (!home)
            return "it refers to something outside itself";
        if (!fits(relocation.offset, sizeof(int32_t), target->size) ||
            relocation.addend <= -MAX_IMAGE || relocation.addend >= MAX_IMAGE)
            return "a relocation is out of range";
        const uint64_t place = target->address + relocation.offset;
        const int32_t distance =
            (int32_t)((int64_t)(home->address + symbol.value) + relocation.addend - (int64_t)place);
        memcpy(loader->image.pages + place, &distance, sizeof distance);
    }
    return NULL;
}

static const char *find_entry(Loader *loader)
{
    static const char wanted[] = WEFT_LLVM_ENTRY;
    const Section *names = &loader->sections[loader->symbols->link];
    for (uint64_t i = 0; i < loader->symbols->size / sizeof(Symbol); i++) {
        Symbol symbol;
        const Section *home = read_symbol(loader, i, &symbol);
        if (home && (home->flags & EXECUTE) && symbol.value < home->size &&
            fits(symbol.name, sizeof wanted, names->size) &&
            memcmp(loader->object + names->offset + symbol.name, wanted, sizeof wanted) == 0) {
            const uint8_t *address = loader->image.pages + home->address + symbol.value;
            loader->image.entry = (WeftCompiledKernel)(uintptr_t)address;
            return NULL;
        }
    }
    return "it has no entry";
}

static const char *fill_pages(Loader *loader)
{
    uint8_t *pages = loader->image.pages;
    for (size_t i = 0; i < loader->section_count; i++) {
        const Section *section = &loader->sections[i];
        if (is_mapped(section))
            memcpy(pages + section->address, loader->object + section->offset, section->size);
    }
    for (size_t i = 0; i < loader->section_count; i++) {
        const Section *section = &loader->sections[i];
        const char *reason = section->type == RELA ? relocate(loader, section) : NULL;
        if (reason)
            return reason;
    }
    if (!weft_pages_seal(pages, loader->code_size, true) ||
        !weft_pages_seal(pages + loader->code_size, loader->image.size - loader->code_size, false))
        return "the system forbids executable memory";
    return find_entry(loader);
}

WeftStatus weft_loader_map(const void *object, size_t size, WeftLoadedCode *out, WeftError *err)
{
    *out = (WeftLoadedCode){0};
    Loader loader = {.object = object, .object_size = size};
    const char *reason = read_sections(&loader);
    if (!reason)
        reason = lay_out(&loader, EXECUTE);
    loader.code_size = loader.image.size;
    if (!reason)
        reason = loader.code_size > 0 ? lay_out(&loader, 0) : "it has no code";
    if (!reason) {
        loader.image.pages = weft_pages_alloc(loader.image.size);
        if (!loader.image.pages)
            return weft_fail_memory(err);
        reason = fill_pages(&loader);
    }
    if (reason) {
        weft_loader_release(&loader.image);
        return weft_fail(err, WEFT_UNSUPPORTED, "cannot map the object: %s", reason);
    }
    *out = loader.image;
    return WEFT_OK;
}

void weft_loader_release(WeftLoadedCode *code)
{
    weft_pages_free(code->pages, code->size);
    *code = (WeftLoadedCode){0};
}
