#include "guest/agent/agent.h"

#include "base/json.h"
#include "base/text.h"
#include "guest/perf/facts.h"
#include "guest/perf/fault.h"
#include "guest/procedures/procedures.h"

static const struct {
    const char *name;
    procedure *run;
} procedures[] = {
#define PROCEDURE(name) {#name, procedure_##name},
#include "guest/procedures/procedures.def"
};

static json_t *reply_with(const char *key, const char *format, va_list args)
{
    AUTO_FREE char *text = text_vformat(format, args);
    AUTO_FREE char *safe = text_printable(text);
    return json_pack("{ss}", key, safe);
}

json_t *reply_missing(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *reply = reply_with("missing", format, args);
    va_end(args);
    return reply;
}

json_t *reply_error(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *reply = reply_with("error", format, args);
    va_end(args);
    return reply;
}

json_t *agent_facts(const struct agent *agent)
{
    json_t *facts = facts_gather(agent->cpu);
    set_integer(facts, "cpus", CPU_COUNT(&agent->allowed));
    return facts;
}

json_t *agent_answer(struct agent *agent, const json_t *request)
{
    struct error err;
    struct fault fault = {0};
    const char *inject = get_text(request, "inject");
    if (inject && !fault_parse(inject, &fault, &err))
        return reply_error("%s", err.text);
    fault_select(fault);

    const char *name = get_text_or(request, "procedure", "");
    for (size_t i = 0; i < LENGTH(procedures); i++)
        if (text_equal(procedures[i].name, name))
            return procedures[i].run(agent, request);
    return reply_error("the agent has no procedure \"%s\"", name);
}
