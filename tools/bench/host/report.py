"""The rows of a run, which are kept until its end and printed as one table or as JSON."""

import json
from dataclasses import asdict, dataclass, field
from itertools import chain

from .samples import Rounds, Samples, median_speedup, percentile

HEADINGS = ["MEASURE", "KILN", "SPREAD", "BESIDE", "TIME", "SPREAD", "RATIO"]
ALIGNMENTS = ["<", ">", ">", "<", ">", ">", "<"]
LEGEND = """
Unless marked, times are medians, and a ratio is the median of each round's ratio.
Spread is the interquartile range over the median."""


@dataclass(frozen=True)
class Timing:
    """The distribution of one side's times. `ns` is the figure that the table shows."""

    ns: float
    lower_quartile_ns: float
    median_ns: float
    upper_quartile_ns: float
    p99_ns: float
    samples: int


@dataclass(frozen=True)
class Row:
    """`speedup` is the baseline's time over Kiln's. A row that sums up others has no timings."""

    name: str
    beside: str
    speedup: float
    kiln: Timing | None = None
    baseline: Timing | None = None


def timing_of(rounds: Rounds, shown_percent: int) -> Timing:
    times = list(chain.from_iterable(rounds))
    return Timing(
        ns=percentile(times, shown_percent),
        lower_quartile_ns=percentile(times, 25),
        median_ns=percentile(times, 50),
        upper_quartile_ns=percentile(times, 75),
        p99_ns=percentile(times, 99),
        samples=len(times),
    )


def timing_cells(timing: Timing | None) -> list[str]:
    if not timing:
        return ["", ""]
    time = f"{timing.ns / 1e3:.1f} us" if timing.ns < 1e6 else f"{timing.ns / 1e6:.1f} ms"
    spread = (timing.upper_quartile_ns - timing.lower_quartile_ns) / timing.median_ns
    return [time, f"{spread:.0%}"]


def ratio_cell(speedup: float) -> str:
    if speedup < 1:
        return f"{1 / speedup:.2f}x its time"
    return f"{speedup:.2f}x faster" if speedup < 100 else f"{speedup:.0f}x faster"


def row_cells(row: Row) -> list[str]:
    kiln, baseline = timing_cells(row.kiln), timing_cells(row.baseline)
    return [row.name, *kiln, row.beside, *baseline, ratio_cell(row.speedup)]


@dataclass
class Report:
    """`notes` are lines below the table."""

    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_medians(self, name: str, beside: str, samples: Samples) -> Row:
        kiln, baseline = timing_of(samples.kiln, 50), timing_of(samples.baseline, 50)
        self.rows.append(Row(name, beside, median_speedup(samples), kiln, baseline))
        return self.rows[-1]

    def add_99th_percentiles(self, name: str, beside: str, samples: Samples) -> None:
        kiln, baseline = timing_of(samples.kiln, 99), timing_of(samples.baseline, 99)
        self.rows.append(Row(name, beside, baseline.ns / kiln.ns, kiln, baseline))

    def as_json(self) -> str:
        rows = [
            {name: value for name, value in asdict(row).items() if value is not None}
            for row in self.rows
        ]
        return json.dumps({"rows": rows, "notes": self.notes or None}, indent=2)

    def as_table(self) -> str:
        table = [HEADINGS, *map(row_cells, self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        formats = [f"{side}{width}" for side, width in zip(ALIGNMENTS, widths, strict=True)]
        lines = ["  ".join(map(format, cells, formats)).rstrip() for cells in table]
        return "\n".join([*lines, LEGEND, *self.notes])
