#include "tools/bench/measure.h"

#include "client/base/memory.h"
#include "tools/bench/bench.h"

struct series {
    struct contender contender;
    int64_t *times_ns;
    int count;
};

static struct series series_new(struct contender contender, int rounds)
{
    contender.repeats = contender.repeats ? contender.repeats : 1;
    return (struct series){
        .contender = contender,
        .times_ns = must_resize(NULL, (size_t)rounds * contender.repeats, sizeof(int64_t)),
    };
}

static void series_run_round(struct series *series)
{
    for (int i = 0; i < series->contender.repeats; i++)
        series->times_ns[series->count++] = series->contender.time_ns(series->contender.context);
}

static int compare_times(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static double percentile(const struct series *sorted, int percent)
{
    int64_t rank = (int64_t)sorted->count * percent / 100;
    return (double)sorted->times_ns[rank];
}

static struct timing series_finish(struct series *series)
{
    qsort(series->times_ns, series->count, sizeof *series->times_ns, compare_times);
    struct timing timing = {
        .lower_quartile_ns = percentile(series, 25),
        .median_ns = percentile(series, 50),
        .upper_quartile_ns = percentile(series, 75),
        .p99_ns = percentile(series, 99),
        .samples = series->count,
    };
    free(series->times_ns);
    return timing;
}

struct comparison measure(struct contender kiln, struct contender baseline, int rounds)
{
    rounds = bench_size(rounds, 1);
    struct series sides[] = {series_new(kiln, rounds), series_new(baseline, rounds)};
    for (int round = 0; round < rounds; round++) {
        series_run_round(&sides[round % 2]);
        series_run_round(&sides[1 - round % 2]);
    }
    return (struct comparison){series_finish(&sides[0]), series_finish(&sides[1])};
}
