libkiln(3)

# NAME

libkiln - get and launch GPU kernels from C

# SYNOPSIS

```
#include <kiln.h>
#include <kiln_launch.h>

cc program.c $(pkg-config --cflags --libs kiln)
```

# DESCRIPTION

*kiln_client_open*() reads the settings. *kiln_compile*() sends a spec in JSON to
*kilnd*(1) and returns a result with its code object. *kiln_compile_batch*() sends
many specs at once, and *kiln_queue_submit*() sends one from an event loop.

*kiln_kernel_open*() loads a kernel onto a device, and *kiln_launch*() runs it on
DLPack tensors. *kiln_launch_source*() runs a kernel from your own source, with a
cooperative launch if it calls _grid.sync()_; *kiln_launch_source_as*() lets you
choose the kind of launch.

The library never prints and never exits, and is safe across threads and
*fork*(2). The two headers give each function's contract.

# SEE ALSO

*kiln*(1), and _docs/specs.md_ and _docs/launch.md_ in _share/doc/kiln_.
