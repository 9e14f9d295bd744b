#include "tools/bench/measure.h"

#include "client/base/base.h"
#include "tools/bench/bench.h"

struct series {
    struct contender contender;
    double *times_ns;
    int count;
};

static struct series series_new(struct contender contender, int rounds)
{
    contender.repeats = contender.repeats ? contender.repeats : 1;
    return (struct series){
        .contender = contender,
        .times_ns = must_resize(NULL, (size_t)rounds * contender.repeats, sizeof(double)),
    };
}

static int compare_numbers(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Sorts the numbers. */
static double percentile(double *numbers, int count, int percent)
{
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return numbers[(int64_t)count * percent / 100];
}

/* Returns the round's median. */
static double series_run_round(struct series *series)
{
    const struct contender *contender = &series->contender;
    double *round = series->times_ns + series->count;
    for (int i = 0; i < contender->repeats; i++)
        round[i] = (double)contender->time_ns(contender->context);
    series->count += contender->repeats;
    return percentile(round, contender->repeats, 50);
}

static struct timing series_finish(struct series *series)
{
    struct timing timing = {
        .lower_quartile_ns = percentile(series->times_ns, series->count, 25),
        .median_ns = percentile(series->times_ns, series->count, 50),
        .upper_quartile_ns = percentile(series->times_ns, series->count, 75),
        .p99_ns = percentile(series->times_ns, series->count, 99),
        .samples = series->count,
    };
    free(series->times_ns);
    return timing;
}

struct comparison measure(struct contender kiln, struct contender baseline, int rounds)
{
    rounds = bench_size(rounds, 1);
    struct series sides[] = {series_new(kiln, rounds), series_new(baseline, rounds)};
    AUTO_FREE double *speedups = must_resize(NULL, rounds, sizeof *speedups);
    for (int round = 0; round < rounds; round++) {
        double medians_ns[2];
        medians_ns[round % 2] = series_run_round(&sides[round % 2]);
        medians_ns[1 - round % 2] = series_run_round(&sides[1 - round % 2]);
        speedups[round] = medians_ns[1] / medians_ns[0];
    }
    return (struct comparison){series_finish(&sides[0]), series_finish(&sides[1]),
                               percentile(speedups, rounds, 50)};
}
