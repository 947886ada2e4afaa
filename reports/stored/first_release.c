#include "reports/stored/first_release.h"

#include "inject/revision.h"
#include "reports/model/titles.h"

static bool is_of_first_release(const Report *report)
{
    return report->revision <= FIRST_REVISION;
}

const char *first_release_note(const Report *report)
{
    return is_of_first_release(report)
               ? text_of("An older release found this, and gave only the place where it shows. "
                         "Run the campaign again for its cause.")
               : NULL;
}

/* That release kept only the stack of a consequence, under a label in its cause. It lost even the
 * label when it merged several scenarios, so a known cause is enough. */
bool first_release_may_have_omitted(const Report *baseline, const Finding *finding,
                                    const Finding *cause)
{
    const GPtrArray *lists[] = {baseline->findings, baseline->suppressed};

    for (size_t list = 0; is_of_first_release(baseline) && list < G_N_ELEMENTS(lists); list++) {
        const char *label = text_printf("along with it, %s", finding_title(finding));
        EACH (const Finding *, earlier, lists[list]) {
            EACH (const LabelledStack *, other, earlier->other_stacks) {
                if (other->label == label)
                    return true;
            }
        }
    }
    return cause && is_of_first_release(baseline);
}

/* It looked for lost blocks only in the call that failed. */
bool first_release_overlooked(const Report *baseline, const Finding *finding,
                              const Scenario *scenario)
{
    return is_of_first_release(baseline) && finding->kind == KIND_HEAP_LEAK &&
           (!scenario->site || scenario->call != finding->call);
}
