#include "harness/measure/standby.h"

#include <stdio.h>

#include "harness/config/config.h"
#include "host/lab_state.h"

json_t *standby_take_orders(json_t *config)
{
    static const char *const late[] = {"check", "event", "inject", "selftest"};
    json_t *orders = json_object();
    for (size_t i = 0; i < LENGTH(late); i++) {
        json_object_set(orders, late[i], json_object_get(config, late[i]));
        json_object_del(config, late[i]);
    }
    return orders;
}

static json_t *read_orders(struct error *err)
{
    CLEANUP(wire_close) struct wire wire = {.fd = dup(STDIN_FILENO)};
    const char *line;
    while (!(line = wire_take_line(&wire)))
        if (!wire_fill(&wire, err))
            return NULL;
    return wire_parse(line, err);
}

/* Shows that the lab's timers and its guest have survived, and repeats what the boot found: the
 * program outside is not the one that heard it. */
static bool wake(struct session *session, const struct record *record, struct error *err)
{
    sleep_us(1000);
    if (session->vm.launcher) {
        json_auto_t *question = json_pack("{ss ss}", "procedure", "encode", "event", "cycles");
        json_auto_t *answer =
            link_call(&session->vm.link, question, NULL, config_timeout(session->config), err);
        if (!answer)
            return false;
    }
    puts(STANDBY_AWAKE);
    json_auto_t *so_far =
        json_pack("{sO sO}", "machines", json_object_get(record->json, "machines"), "commands",
                  json_object_get(record->json, "commands"));
    return record_stream(so_far, err);
}

bool standby(struct session *session, json_t *config, struct record *record, struct error *err)
{
    lab_state_hold(session && session_boot_ahead(session) ? STANDBY_READY : STANDBY_UNFIT);
    json_auto_t *orders = read_orders(err);
    if (!orders)
        return FAIL_WITHIN(err, "the program outside the lab");
    json_object_update(config, json_object_get(orders, "config"));
    json_object_set(record->json, "config", config);
    json_object_set_new(record->json, "plan", config_plan(config));
    if (!session)
        return true;
    session->inject = get_text(config, "inject");
    return !get_flag(orders, "resumed") || wake(session, record, err);
}
