"""Small sources, and a way to see in a result which text was compiled."""


def kernel(name="probe", body="x[0] = 1;"):
    return f'extern "C" __global__ void {name}(int *x) {{ {body} }}\n'


# The compiler never finishes this source, and its memory does not grow meanwhile.
ENDLESS = (
    "constexpr long spin(long n) { long s = 0; while (n--) s ^= n; return s; }\n"
    "#define A(x) x x x x x x x x x x\n"
    "A(A(A(A(static_assert(spin(200000 + __COUNTER__) >= 0);))))\n" + kernel()
)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def names(result):
    return [entry["name"] for entry in result["kernels"]]


def reason(result):
    return result["reason"]["class"]
