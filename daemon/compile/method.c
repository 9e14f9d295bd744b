#include "daemon/compile/method.h"

#include "daemon/compile/diagnose.h"
#include "daemon/compile/nvrtc.h"
#include "daemon/compile/recipe.h"

const struct method *method_for(const struct unit *unit)
{
    static const struct method methods[] = {
        [VENDOR_AMD] = {true, survey_source, survey_revise, recipe_unit_order, diagnose,
                        diagnose_trial},
        [VENDOR_NVIDIA] = {false, nvrtc_survey, NULL, nvrtc_order, nvrtc_diagnose, NULL},
    };
    return &methods[unit->target.arch->vendor];
}
