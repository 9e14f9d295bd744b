/* Telling a network file system, on which SQLite's locks and shared memory do not hold. */
#ifndef KILN_CLIENT_NETFS_H
#define KILN_CLIENT_NETFS_H

/* The kind that holds this path or would hold it, such as "NFS"; NULL for a local one. */
const char *netfs_name(const char *resolved_path);

#endif
