#include "daemon/recipe/method.h"

#include "daemon/compile/record.h"
#include "daemon/diagnose/diagnose.h"
#include "daemon/recipe/nvrtc.h"
#include "daemon/recipe/verbatim.h"

static const struct method hiprtc = {
    .survey = survey_source,
    .revise = survey_revise,
    .order = recipe_unit_order,
    .report = record_report,
    .diagnose = diagnose,
    .trial = diagnose_trial,
    .pch_choices = pch_choices,
    .pch_apply = pch_apply,
    .pch_is_suspect = pch_is_suspect,
};

static const struct method verbatim = {
    .survey = verbatim_survey,
    .order = verbatim_order,
    .report = verbatim_report,
    .diagnose = diagnose,
    .pch_choices = verbatim_pch_choices,
    .pch_apply = verbatim_pch_apply,
    .pch_is_suspect = verbatim_pch_is_suspect,
};

static const struct method nvrtc = {
    .survey = nvrtc_survey,
    .order = nvrtc_order,
    .report = record_report,
    .diagnose = nvrtc_diagnose,
};

const struct method *method_for(const struct unit *unit)
{
    static const struct method *const methods[] = {
        [VENDOR_AMD] = &hiprtc, [VENDOR_NVIDIA] = &nvrtc};
    return unit->prelude == PRELUDE_VERBATIM ? &verbatim : methods[unit->target.arch->vendor];
}
