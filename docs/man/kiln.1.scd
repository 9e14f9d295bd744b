kiln(1)

# NAME

kiln - compile, cache and inspect GPU kernels

# SYNOPSIS

*kiln* _command_ [_argument_...]

# DESCRIPTION

*kiln* asks *kilnd*(1) for a kernel, and starts it if it is not running. The daemon
compiles each kernel once, keeps it, and serves a reference kernel in place of
one that does not compile. No GPU is needed to compile.

*kiln compile* takes the options of nvcc and clang after *--*. _docs/options.md_
says what each does.

*kiln why --* _compiler_ _argument_... explains a command of hipcc or clang++, and
compiles nothing.

Every command that reports takes *--json*.

# COMMANDS

@COMMANDS@
# ENVIRONMENT

*KILN_DIR*
	The cache. The default is _$XDG_CACHE_HOME/kiln_.

*KILN_BLOCKS*
	The blocked kernels. The default is _$XDG_STATE_HOME/kiln/blocks.json_.

*KILN_ROCM*
	The root of the ROCm to compile with, or *none*.

*KILN_BUNDLES*
	Read-only bundles to serve from, separated by colons.

*KILN_FROZEN*
	If it is 1, nothing is compiled.

_docs/settings.md_ has the rest.

# EXIT STATUS

The status is 0 if there is usable code, even from a fallback. It is 1 if the
kernel is not available, 2 for a mistake in the request, and 3 for a fault of the
machine. _docs/failures.md_ says what to do about each.

# SEE ALSO

*kilnd*(1), *libkiln*(3), and the manual in _share/doc/kiln_.
