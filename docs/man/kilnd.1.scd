kilnd(1)

# NAME

kilnd - the daemon that compiles and caches GPU kernels

# SYNOPSIS

*kilnd* [*--dir* _folder_] [*--socket* _path_] [*--background*]

# DESCRIPTION

*kilnd* serves one user from one cache, over a Unix socket. The first client
starts it, so you seldom need to. If you start it yourself, it stays in the
foreground and logs to standard error.

On SIGTERM or SIGINT it gives running compiles ten seconds to finish, and exits.

# OPTIONS

*--dir* _folder_
	The cache, in place of *KILN_DIR*.

*--socket* _path_
	Where to listen, in place of *KILN_SOCKET*.

*--background*
	Detach, log to _kilnd.log_ in the cache, and exit when idle.

# SOCKET ACTIVATION

*kilnd* takes over a socket that systemd passes to it:

```
systemctl --user enable --now kiln.socket
export KILN_SOCKET=$XDG_RUNTIME_DIR/kiln.sock
```

# ENVIRONMENT

*KILN_MAX_SIZE*
	The cache's size limit. The default is 10G.

*KILN_WORKERS*
	The most compiles at once.

*KILN_REMOTE*
	A cache to share with other machines.

_docs/settings.md_ has the rest.

# SEE ALSO

*kiln*(1), *libkiln*(3), and the manual in _share/doc/kiln_.
