#include "client/dataset/binding/binding.h"
#include "common/base/library_memory.h"

__attribute__((constructor)) static void prepare(void)
{
    library_memory_hook_json();
    memory_renew_reserve();
}

bool binding_has_run_out_of_memory(void)
{
    return memory_renew_reserve();
}
