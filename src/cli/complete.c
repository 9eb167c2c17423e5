/* The words that a shell offers. They come from the help and the catalogues, and so stay true. */
#include <ctype.h>
#include <jansson.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"

typedef struct Offers {
    const char *typed; /* The word so far. */
    size_t kept;       /* How much of it stands before the part that is completed. */
    WeftText text;
} Offers;

static bool is_offered(const Offers *offers, const char *word, size_t length)
{
    for (size_t at = 0; at < offers->text.size;) {
        const char *line = offers->text.data + at;
        const size_t size = strcspn(line, "\n");
        if (size == offers->kept + length && memcmp(line + offers->kept, word, length) == 0)
            return true;
        at += size + 1;
    }
    return false;
}

static void offer(Offers *offers, const char *word, size_t length)
{
    const char *part = offers->typed + offers->kept;
    if (strlen(part) <= length && strncmp(word, part, strlen(part)) == 0 &&
        !is_offered(offers, word, length))
        weft_text_printf(&offers->text, "%.*s%.*s\n", (int)offers->kept, offers->typed, (int)length,
                         word);
}

static void offer_options(Offers *offers, const char *help)
{
    for (const char *at = strchr(help + 1, '-'); at; at = strchr(at + 1, '-')) {
        const size_t dashes = strspn(at, "-");
        if (strchr(" [", at[-1]) && islower((unsigned char)at[dashes]))
            offer(offers, at, strcspn(at, " ,]'\n"));
    }
}

static void offer_choices(Offers *offers, const char *option)
{
    static const struct {
        const char *option, *choices[7];
    } rows[] = {
        {"--target", {"ir", "llvm", "spirv", "hlsl", "sv"}},
        {"--isa", {"sse2", "avx2", "avx512", "neon"}},
        {"-v", {"quiet", "error", "warning", "info", "verbose", "debug"}},
    };
    for (size_t i = 0; i < WEFT_COUNT(rows); i++)
        if (strcmp(option, rows[i].option) == 0)
            for (const char *const *choice = rows[i].choices; *choice; choice++)
                offer(offers, *choice, strlen(*choice));
}

/* Takes the JSON of a call that returned `status`. */
static void offer_names(Offers *offers, WeftStatus status, char *json, const char *list)
{
    json_t *root = status == WEFT_OK ? json_loads(json, 0, NULL) : NULL;
    const json_t *rows = json_object_get(root, list);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *name = json_object_get(row, "name");
        if (json_is_string(name) && !json_is_false(json_object_get(row, "available")))
            offer(offers, json_string_value(name), json_string_length(name));
    }
    json_decref(root);
    weft_free(json);
}

static void offer_after(Offers *offers, const CliCommand *command, const char *previous)
{
    char *json = NULL;
    if (offers->typed[0] == '-') {
        offer_options(offers, command->help);
        if (strstr(command->help, "RUN ARGUMENTS"))
            offer_options(offers, weft_cli_run.help);
        if (strstr(command->help, "DISPATCH ARGUMENTS"))
            offer_options(offers, weft_cli_dispatch.help);
    } else if (strcmp(previous, "--device") == 0) {
        const WeftStatus status = weft_devices_describe(WEFT_STYLE_JSON, &json, NULL);
        offer(offers, "auto", strlen("auto"));
        offer_names(offers, status, json, "devices");
    } else if (command == &weft_cli_nodes || strcmp(previous, "-vf") == 0) {
        const char *comma = strrchr(offers->typed, ',');
        offers->kept = comma ? (size_t)(comma + 1 - offers->typed) : 0;
        const WeftStatus status = weft_nodes_describe(NULL, WEFT_STYLE_JSON, &json, NULL);
        offer_names(offers, status, json, "nodes");
    } else {
        offer_choices(offers, previous);
    }
}

WeftStatus weft_cli_complete(const CliCommand *const *commands, size_t count, CliWords words,
                             WeftError *err)
{
    Offers offers = {.typed = words.count ? words.items[words.count - 1] : ""};
    const bool wants_command = words.count <= 1 || strcmp(words.items[0], "help") == 0;
    for (size_t i = 0; i < count; i++) {
        if (wants_command)
            offer(&offers, commands[i]->name, strlen(commands[i]->name));
        else if (strcmp(words.items[0], commands[i]->name) == 0)
            offer_after(&offers, commands[i], words.items[words.count - 2]);
    }
    char *text = NULL;
    const WeftStatus status = weft_text_finish(&offers.text, &text, err);
    return weft_cli_show(status, text, err);
}
