#include "cli/cli.h"

static const char help[] =
    "Usage: weft nodes [--json | --source] [NAME]\n"
    "\n"
    "Lists the filters and the built-in nodes of graphs, or describes one, or a Zeta file.\n"
    "With --source, prints a standard filter's Zeta, to copy, change and run with zeta=.\n"
    "\n"
    "Examples:\n"
    "  weft nodes scale\n"
    "  weft nodes GateCalculator\n"
    "  weft nodes unsharp --source > mine.zeta\n"
    "  weft nodes --json sharpen.zeta\n";

static WeftStatus run(CliWords words, WeftError *err)
{
    bool json = false, source = false;
    const CliOption options[] = {{"--json", .flag = &json}, {"--source", .flag = &source}, {0}};
    WeftStatus status = weft_cli_parse_options(&words, options, err);
    if (status != WEFT_OK)
        return status;
    if (words.count > 1)
        return weft_fail(err, WEFT_INVALID, "nodes takes one name, but also got '%s'",
                         words.items[1]);
    if (source && (json || words.count == 0))
        return weft_fail(err, WEFT_INVALID, "--source takes the name of a filter, and no --json");
    char *text = NULL;
    if (source) {
        status = weft_nodes_source(words.items[0], &text, err);
        return weft_cli_show(status, text, err);
    }
    status = weft_nodes_describe(words.count > 0 ? words.items[0] : NULL,
                                 json ? WEFT_STYLE_JSON : WEFT_STYLE_TEXT, &text, err);
    return weft_cli_show(status, text, err);
}

const CliCommand weft_cli_nodes = {"nodes", "list the filters, or the options of one", help, run};
