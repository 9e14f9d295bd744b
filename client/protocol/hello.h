/* The settings with which a client opens a connection, as the daemon and the command read them.
 * docs/protocol.md describes each field. Texts that the client left out are NULL. */
#pragma once

#include "client/base/base.h"

struct hello {
    char *version;
    bool pulse;
    bool autostart; /* The client starts another daemon if this one leaves. */
    char *dir, *blocks;
    char *rocm, *rocm_path, *hip_runtime;
    char *cuda, *cuda_home, *cuda_runtime;
    struct strings template_path, bundles, force_reference;
    char *record;
    bool frozen;
    bool pch; /* This is true unless the hello says otherwise. */
    char *gfx_override;
    int64_t max_bytes;
    char *remote, *remote_secret_id, *s3_server;
    bool remote_signed, remote_read_only;
    bool has_remote_read_only; /* The hello gave that field, whether as true or as false. */
    char *network_file_system;
    char *file_view;
    struct string_map folder_ids;
};

/* Unknown fields are a newer client's, and are skipped. Clear the hello even after a failure. */
bool hello_read(struct hello *hello, const char *text, size_t size, struct kiln_error *error);
void hello_clear(struct hello *hello);

struct file_identity {
    char text[64];
};

/* Identifies this process's mounts and root. Where two differ, one path may name two files. */
struct file_identity hello_file_view(void);

/* Identifies a folder by its device and inode. */
struct file_identity hello_folder_id(const char *path);

/* Returns S3's endpoint and region in this process's environment, without credentials, or NULL if
 * it names no endpoint. The caller frees the text. */
char *hello_s3_server(void);
