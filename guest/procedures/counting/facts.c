/* Repeats the greeting's facts, for an orchestrator that has resumed this machine.
 *
 * reply    facts */
#include "guest/procedures/procedures.h"

json_t *procedure_facts(struct agent *agent, const json_t *request)
{
    (void)request;
    return json_pack("{so}", "facts", agent_facts(agent));
}
