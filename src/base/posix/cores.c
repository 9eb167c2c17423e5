/* How many cores the process may use. */
#define _GNU_SOURCE

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/thread.h"

/* Reads the first two numbers of a file. One that is missing, or "max", is 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    numbers[0] = numbers[1] = 0;
    char path[PATH_MAX + 64], line[64];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fgets(line, sizeof line, file)) {
        char *rest;
        numbers[0] = strtoll(line, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    (void)fclose(file);
}

static long limit_to_quota(long cores, long long quota, long long period)
{
    if (quota <= 0 || period <= 0)
        return cores;
    return (long)WEFT_MIN(cores, (quota - 1) / period + 1);
}

/* Version 2: the process's own group and each one above it may set a quota. */
static long limit_to_unified_groups(long cores)
{
    static const char root[] = "/sys/fs/cgroup";
    char folder[PATH_MAX], line[PATH_MAX - sizeof root];
    (void)snprintf(folder, sizeof folder, "%s", root);
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file) {
        while (fgets(line, sizeof line, file)) {
            line[strcspn(line, "\n")] = 0;
            if (strncmp(line, "0::/", 4) == 0 && line[4])
                (void)snprintf(folder, sizeof folder, "%s%s", root, line + 3);
        }
        (void)fclose(file);
    }
    while (strlen(folder) >= sizeof root - 1) {
        long long max[2];
        read_numbers(folder, "cpu.max", max);
        cores = limit_to_quota(cores, max[0], max[1]);
        *strrchr(folder, '/') = 0;
    }
    return cores;
}

uint32_t weft_core_count(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        cores = CPU_COUNT(&allowed);
#endif
    long long quota[2], period[2];
    read_numbers("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", quota);
    read_numbers("/sys/fs/cgroup/cpu", "cpu.cfs_period_us", period);
    cores = limit_to_unified_groups(limit_to_quota(cores, quota[0], period[0]));
    return (uint32_t)WEFT_MAX(cores, 1);
}
