/* What the reports of a job and of a graph have in common. */
#ifndef WEFT_JOB_REPORT_H
#define WEFT_JOB_REPORT_H

#include "base/json.h"
#include "graph/network.h"
#include "lower/lower.h"

enum { WEFT_MAX_WARNINGS = 100 };

/* A zeroed list is empty. */
typedef struct WeftWarnings {
    char *kept[WEFT_MAX_WARNINGS];
    size_t count; /* Also of those that are not kept. */
} WeftWarnings;

void weft_warnings_add(WeftWarnings *warnings, const char *message);
bool weft_warnings_have(const WeftWarnings *warnings, const char *message); /* Of those kept. */
void weft_warnings_release(WeftWarnings *warnings);                         /* Leaves it empty. */

void weft_report_add_outcome(WeftJson *json, const WeftError *outcome);
void weft_report_add_warnings(WeftJson *json, const WeftWarnings *warnings);
void weft_report_add_times(WeftJson *json, int64_t prepare_ns, int64_t run_ns);
/* The network may be NULL. */
void weft_report_add_nodes(WeftJson *json, const WeftNetwork *network, const WeftPart *parts,
                           bool has_ended);

#endif
