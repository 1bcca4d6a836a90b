#include "harness/judge/waiver.h"

#include <fnmatch.h>

#include "base/text.h"
#include "harness/judge/verdict.h"

bool waiver_validate(const json_t *waiver, struct error *err)
{
    static const char *const keys[] = {"check", "reason", "part", "blame", "symptom"};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)waiver, key, value) {
        struct nearest nearest = {.typed = key};
        for (size_t i = 0; i < LENGTH(keys); i++)
            nearest_offer(&nearest, keys[i]);
        if (!text_equal(nearest.name, key))
            return FAIL(err, "a waiver has no key \"%s\"; did you mean \"%s\"?", key, nearest.name);
        if (!json_string_length(value))
            return FAIL(err, "a waiver's \"%s\" must be text", key);
    }
    if (!get_text(waiver, "check") || !get_text(waiver, "reason"))
        return FAIL(err, "a waiver needs a \"check\" and a \"reason\"");
    return check_glob_validate(get_text(waiver, "check"), err);
}

static bool fits(const json_t *waiver, const char *key, const char *value)
{
    const char *glob = get_text(waiver, key);
    return !glob || (value && fnmatch(glob, value, 0) == 0);
}

/* Returns whether it has gone stale. */
static bool apply(const json_t *waiver, json_t *checks)
{
    bool tested = false;
    bool used = false;
    JSON_EACH (check, checks) {
        if (!fits(waiver, "check", get_text(check, "name")))
            continue;
        JSON_EACH (part, json_object_get(check, "parts")) {
            if (!fits(waiver, "part", get_text(part, "name")))
                continue;
            tested = tested || has_verdict(part, VERDICT_PASS) || has_verdict(part, VERDICT_FAIL);
            if (has_verdict(part, VERDICT_FAIL) && fits(waiver, "blame", get_text(part, "blame")) &&
                fits(waiver, "symptom", get_text(part, "symptom"))) {
                set_text(part, "waived", get_text(waiver, "reason"));
                used = true;
            }
        }
    }
    return tested && !used;
}

static const char *waived_as_a_whole(const json_t *check)
{
    const char *reason = NULL;
    JSON_EACH (part, json_object_get(check, "parts")) {
        if (has_verdict(part, VERDICT_INCONCLUSIVE))
            return NULL;
        if (has_verdict(part, VERDICT_FAIL) && !(reason = get_text(part, "waived")))
            return NULL;
    }
    return reason;
}

json_t *waivers_apply(const json_t *waivers, json_t *checks)
{
    json_t *stale = json_array();
    JSON_EACH (waiver, waivers)
        if (apply(waiver, checks))
            json_array_append(stale, waiver);
    JSON_EACH (check, checks)
        if (has_verdict(check, VERDICT_FAIL))
            set_text(check, "waived", waived_as_a_whole(check));
    return stale;
}
