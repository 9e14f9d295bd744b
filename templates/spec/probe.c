#include "templates/spec/probe.h"

#include "templates/family/family.h"

struct unit *probe_unit_new(const struct target *target)
{
    const struct embedded_file *file = family_find_embedded(PROBE_FILE);
    struct target processor;
    target_parse(target->arch->name, &processor, NULL);
    struct unit *unit = unit_new(&processor, PROBE_FILE, "probe");
    unit->prelude = PRELUDE_LEAN;
    unit->dialect = DIALECT_HIP;
    unit_add_file(unit, PROBE_FILE, file->data, file->size);
    strings_add(&unit->options, ARCH_DEFINE_FACTS);
    return unit;
}

static const struct kernel_info *find_kernel(const struct kernel_list *kernels, const char *name)
{
    for (size_t i = 0; i < kernels->count; i++) {
        if (text_equals(kernels->items[i].name, name))
            return &kernels->items[i];
    }
    return NULL;
}

struct probe probe_read(const struct arch *arch, const struct kernel_list *kernels)
{
    struct probe probe = {.is_done = true, .facts = *arch};
    const struct kernel_info *limits = find_kernel(kernels, "limits");
    if (!limits || (limits->wave_size != 32 && limits->wave_size != 64)) {
        error_set(&probe.failure, KILN_NO_KERNEL, "the probe of %s gives no wave size", arch->name);
        return probe;
    }
    probe.facts.wave_size = (int)limits->wave_size;
    probe.facts.lds_bytes = (int)limits->lds_bytes;
    for (enum matrix matrix = MATRIX_MFMA; matrix <= MATRIX_MMA; matrix++) {
        if (find_kernel(kernels, matrix_names[matrix]))
            probe.facts.matrix = matrix;
    }
    probe.facts.has_tile = find_kernel(kernels, "tile");
    probe.facts.has_xnack = find_kernel(kernels, "xnack");
    probe.facts.has_sramecc = find_kernel(kernels, "sramecc");
    /* Only CDNA 3 has the other format, and all of its processors are in the table. */
    probe.facts.fp8 = find_kernel(kernels, "fp8") ? FP8_OCP : FP8_NONE;
    return probe;
}
