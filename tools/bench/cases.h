/* The inputs that several suites use. The caller frees each text. */
#pragma once

/* A file of tests/cases/bench/, with a comment at its end that makes it new to every cache. */
char *case_new_source(const char *name);

/* A spec that names a copy of that, or holds it. */
char *case_new_file_spec(const char *name);
char *case_new_inline_spec(const char *name);

/* A family with its parameters, which are a JSON text. */
char *case_template_spec(const char *family, const char *params);

/* The template that hits are timed on. */
char *case_hit_spec(void);
