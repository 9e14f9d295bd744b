/* Telling a network file system, on which SQLite's locks and shared memory do not hold. */
#pragma once

/* The kind that holds this path or would hold it, such as "NFS"; NULL for a local one. */
const char *netfs_name(const char *resolved_path);
