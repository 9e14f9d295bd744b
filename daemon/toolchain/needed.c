#include "daemon/toolchain/needed.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *file, size_t index, Elf64_Shdr *section)
{
    return read_at(fd, section, sizeof *section, file->e_shoff + index * file->e_shentsize);
}

static void add_names(int fd, const Elf64_Shdr *dynamic, const Elf64_Shdr *strings, json_t *names)
{
    Elf64_Dyn item;
    for (uint64_t at = 0; at < dynamic->sh_size; at += sizeof item) {
        if (!read_at(fd, &item, sizeof item, dynamic->sh_offset + at))
            return;
        char name[NAME_MAX + 1] = "";
        if (item.d_tag == DT_NEEDED &&
            pread(fd, name, NAME_MAX, (off_t)(strings->sh_offset + item.d_un.d_val)) > 0)
            json_array_append_new(names, json_string(name));
    }
}

json_t *needed_libraries(const char *path)
{
    json_t *names = json_array();
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return names;
    Elf64_Ehdr file;
    bool is_elf = read_at(fd, &file, sizeof file, 0) && memcmp(file.e_ident, ELFMAG, SELFMAG) == 0;
    for (size_t i = 0; is_elf && i < file.e_shnum; i++) {
        Elf64_Shdr section;
        Elf64_Shdr strings;
        if (read_section(fd, &file, i, &section) && section.sh_type == SHT_DYNAMIC &&
            read_section(fd, &file, section.sh_link, &strings))
            add_names(fd, &section, &strings, names);
    }
    close(fd);
    return names;
}
