"""kiln stats."""

import re

from rig.kiln import wait_until
from rig.manifests import add_tiny_family, tiny
from rig.sources import ENDLESS, write

SAMPLE = re.compile(r'([a-z_]+)(\{(?:[a-z]+="(?:[^"\\\n]|\\["\\n])*",?)+\})? ([0-9.]+)')


def scrape(kiln):
    """Checks each line against Prometheus's text format, and returns the samples."""
    samples, typed = {}, set()
    for line in kiln.run("stats", "--prometheus").stdout.splitlines():
        if line.startswith("# TYPE "):
            typed.add(line.split()[2])
        elif not line.startswith("# HELP "):
            name, labels, value = SAMPLE.fullmatch(line).groups("")
            assert name in typed
            assert name + labels not in samples
            samples[name + labels] = float(value)
    return samples


def test_the_three_forms_tell_what_happened(make_kiln, tmp_path):
    kiln = make_kiln(KILN_TEMPLATE_PATH=add_tiny_family(tmp_path))
    compile_ms = kiln.spec(tiny())["compile_ms"]
    kiln.spec(tiny())
    kiln.spec(tiny())
    kiln.spec(tiny(broken=True))
    kiln.spec(tiny(n="many"), code=2)

    stats = kiln.stats()
    counts = [stats[name] for name in ("requests", "hits", "compiles", "fallbacks", "entries")]
    assert counts == [5, 2, 3, 1, 3]
    assert (stats["hit_rate"], stats["saved_ms"]) == (0.4, 2 * compile_ms)
    assert stats["fallbacks_by_class"] == {"compile_error": 1}
    assert stats["errors_by_class"] == {"bad_spec": 1}

    samples = scrape(kiln)
    assert samples['kiln_hits_total{tier="store"}'] == 2
    assert samples['kiln_fallbacks_total{class="compile_error"}'] == 1
    assert samples["kiln_saved_seconds_total"] == 2 * compile_ms / 1000
    assert samples["kiln_size_bytes"] == stats["bytes"]

    text = kiln.run("stats").stdout
    assert re.search(r"hit rate +40.0%\n", text)
    assert re.search(r"fallbacks +1\n  compile_error +1\n", text)

    kiln.stop()
    alone = kiln.json("stats", KILN_AUTOSTART=0)
    assert (alone["pid"], alone["requests"], alone["bytes"]) == (0, 0, stats["bytes"])


def test_what_is_compiling_is_named_and_its_name_stays_text(kiln, tmp_path):
    name = "a} 1 {b='c',\u00e9.hip"
    write(tmp_path / name, ENDLESS)
    kiln.compile(name, "--arch", "gfx942", "--wait", "0", "--timeout", "60", code=1)
    (job,) = wait_until(lambda: kiln.stats()["compiling"], "the compile starts")
    assert (job["name"], job["arch"]) == (name, "gfx942")
    assert scrape(kiln)[f'kiln_compiling{{name="{name}",arch="gfx942"}}'] == 1
    assert name in kiln.run("stats").stdout
