#include "guest/perf/pmu.h"

#include <dirent.h>
#include <stdint.h>
#include <string.h>

#include "base/cpus.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#define DEVICES "%s/sys/bus/event_source/devices"

char *pmu_value(const char *pmu, const char *file)
{
    return file_value(DEVICES "/%s/%s", perf_device->root, pmu, file);
}

/* Not glob(), which would link the whole of glibc's name services into the static agent. */
static json_t *names_in(const char *folder, int (*wanted)(const struct dirent *))
{
    json_t *names = json_array();
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, wanted, alphasort);
    for (int i = 0; i < count; i++) {
        push_words(names, entries[i]->d_name, NULL);
        free(entries[i]);
    }
    return names;
}

static int is_pmu(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

json_t *pmu_names(void)
{
    AUTO_FREE char *folder = text_format(DEVICES, perf_device->root);
    return names_in(folder, is_pmu);
}

/* NAME.unit and the like describe NAME. */
static int is_event(const struct dirent *entry)
{
    return !strchr(entry->d_name, '.');
}

json_t *pmu_event_names(const char *pmu)
{
    AUTO_FREE char *folder = text_format(DEVICES "/%s/events", perf_device->root, pmu);
    return names_in(folder, is_event);
}

bool pmu_has(const char *pmu, const char *file)
{
    return file_exists(DEVICES "/%s/%s", perf_device->root, pmu, file);
}

bool pmu_is_core(const char *pmu)
{
    /* Arm's and hybrid x86's core PMUs list their "cpus"; all other PMUs have a "cpumask". */
    AUTO_FREE char *cpus = pmu_value(pmu, "cpus");
    return cpus || text_equal(pmu, "cpu") || text_equal(pmu, "cpum_cf");
}

char *pmu_of_cpu(int cpu)
{
    json_auto_t *names = pmu_names();
    JSON_EACH (name, names) {
        const char *pmu = json_string_value(name);
        AUTO_FREE char *cpus = pmu_value(pmu, "cpus");
        if (cpus ? cpus_list_has(cpus, cpu) : pmu_is_core(pmu))
            return text_format("%s", pmu);
    }
    return NULL;
}

void pmu_aim_at_core(struct perf_event_attr *attr, int cpu)
{
    if (attr->type == PERF_TYPE_SOFTWARE || cpu < 0)
        return;
    AUTO_FREE char *cpus = pmu_value("cpu_atom", "cpus");
    if (!cpus_list_has(cpus, cpu))
        return;
    AUTO_FREE char *text = pmu_value("cpu_atom", "type");
    int64_t type;
    if (!text || !text_to_integer(text, &type))
        return;
    if (attr->type == PERF_TYPE_RAW)
        attr->type = (uint32_t)type;
    else if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
        attr->config |= (uint64_t)type << 32;
}
