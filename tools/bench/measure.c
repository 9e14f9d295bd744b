#include "tools/bench/measure.h"

void measure_samples(const struct contender *contenders, int count, int rounds,
                     int64_t *const *samples_ns)
{
    for (int round = 0; round < rounds; round++) {
        for (int turn = 0; turn < count; turn++) {
            int index = (round + turn) % count;
            const struct contender *contender = &contenders[index];
            int64_t *round_ns = samples_ns[index] + (size_t)round * contender->repeats;
            for (int i = 0; i < contender->repeats; i++)
                round_ns[i] = contender->time_ns(contender->context);
        }
    }
}

static int compare_times(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Sorts the times in place. */
static double median(int64_t *times_ns, size_t count)
{
    size_t middle = count / 2;
    qsort(times_ns, count, sizeof *times_ns, compare_times);
    return (double)times_ns[middle];
}

struct comparison measure(struct contender kiln, struct contender baseline, int rounds)
{
    size_t kiln_count = (size_t)rounds * kiln.repeats;
    size_t baseline_count = (size_t)rounds * baseline.repeats;
    AUTO_FREE int64_t *kiln_ns = must_resize(NULL, kiln_count, sizeof *kiln_ns);
    AUTO_FREE int64_t *baseline_ns = must_resize(NULL, baseline_count, sizeof *baseline_ns);
    measure_samples((struct contender[]){kiln, baseline}, 2, rounds,
                    (int64_t *[]){kiln_ns, baseline_ns});
    return (struct comparison){{median(kiln_ns, kiln_count)},
                               {median(baseline_ns, baseline_count)}};
}
