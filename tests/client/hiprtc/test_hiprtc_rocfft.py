"""The drop-in serves a third party's hipRTC client: the compile helper of Debian's rocFFT."""

from rig.hiprtc import Callers
from rig.kiln import CASES, ROOT

LIBRARIES = "usr/lib/x86_64-linux-gnu"


def test_the_helper_gets_the_same_object_and_then_a_hit(kiln):
    helpers = list((ROOT / ".deps/rocfft" / LIBRARIES).glob("rocfft/*/rocfft_rtc_helper"))
    assert helpers, "`make test` fetches rocFFT, on a machine that has a Debian mirror"
    rocm = ROOT / ".deps/rocm-debian" / LIBRARIES
    command = rocm / "ld-linux-x86-64.so.2", "--library-path", rocm, helpers[0], "gfx942"
    source = (CASES / "hiprtc/butterfly.hip").read_bytes()
    callers = Callers(kiln)

    real = callers.run(*command, stdin=source, drop_in=False).stdout
    assert real.startswith(b"\x7fELF")
    before = kiln.stats()["compiles"]
    for hits in 0, 1:
        assert callers.run(*command, stdin=source).stdout == real
        stats = kiln.stats()
        assert (stats["compiles"] - before, stats["hiprtc"]["hits"]) == (1, hits)
    assert stats["hiprtc"]["passed"] == 0
