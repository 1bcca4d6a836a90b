/* Any bytes, as an openQA job's vars.json: it gives options, or a message. */
#include "harness/config/openqa.h"
#include "tests/fuzz/json_mutator.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {""};
    json_auto_t *config = json_pack("{ss}", "openqa-vars", input_as_file(0, data, size));
    REQUIRE(openqa_expand(config, &err) || err.text[0]);
    return 0;
}
