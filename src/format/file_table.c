#include "format/file_table.h"

#include "base/file.h"
#include "format/parquet/parquet.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_FOLDER_DEPTH = 8 }; /* Also ends a search that a link leads in a circle. */

const Shape data_file_shape = {
    .size = sizeof(DataFile),
    .fields = FIELDS(FIELD(DataFile, path, NAME), FIELD(DataFile, size, PLAIN),
                     FIELD(DataFile, modified, PLAIN)),
};

static bool ends_with(const char *text, const char *suffix) {
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

static const char *local_path(Compiler *compiler, const char *location, Position position) {
    size_t scheme = 0;
    while (isalnum((unsigned char)location[scheme])) scheme++;
    if (scheme == 0 || strncmp(location + scheme, ":/", 2) != 0) return location;
    if (strncasecmp(location, "file:", scheme + 1) != 0) {
        compiler_unsupported(compiler, position, "the %.*s file system (%s)", (int)scheme, location,
                             location);
    }
    const char *path = location + scheme + 1;
    if (strncmp(path, "//localhost/", 12) == 0) return path + 11;
    if (strncmp(path, "///", 3) == 0) return path + 2;
    if (path[1] == '/')
        compiler_unsupported(compiler, position, "files on other hosts (%s)", location);
    return path;
}

static const FolderEntry *list_folder(Compiler *compiler, const char *folder) {
    const FolderEntry *entries;
    compiler_check(compiler, file_list(folder, compiler->arena, &entries, compiler->error));
    return entries;
}

/* Spark's rule, which lets a partition column start with an underscore. */
static bool is_hidden(const char *name) {
    return name[0] == '.' || (name[0] == '_' && strchr(name, '=') == NULL) ||
           ends_with(name, "._COPYING_");
}

/* A format with a log keeps files whose rows were deleted or never committed. */
static const char *logged_format(Compiler *compiler, const FolderEntry *folder) {
    if (strcmp(folder->name, "_delta_log") == 0) return "Delta tables";
    if (strcmp(folder->name, ".hoodie") == 0) return "Hudi tables";
    if (strcmp(folder->name, "_spark_metadata") == 0) return "the output of streaming queries";
    if (strcmp(folder->name, "metadata") != 0) return NULL;
    for (const FolderEntry *entry = list_folder(compiler, folder->path); entry != NULL;
         entry = entry->next) {
        if (ends_with(entry->name, ".metadata.json")) return "Iceberg tables";
    }
    return NULL;
}

static void refuse_partitions(Compiler *compiler, const FolderEntry *folder, int depth,
                              Position position) {
    if (folder->facts.kind != FILE_FOLDER || is_hidden(folder->name)) return;
    if (strchr(folder->name, '=') != NULL) {
        compiler_unsupported(compiler, position, "key=value partition folders (%s)", folder->path);
    }
    if (depth == MAX_FOLDER_DEPTH) return;
    for (const FolderEntry *entry = list_folder(compiler, folder->path); entry != NULL;
         entry = entry->next) {
        refuse_partitions(compiler, entry, depth + 1, position);
    }
}

static DataFile *data_file(Compiler *compiler, const char *path, FileFacts facts) {
    return CLONE(compiler, DataFile, .path = path, .size = facts.size, .modified = facts.modified);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp((*(const DataFilePointer *)left)->path, (*(const DataFilePointer *)right)->path);
}

static DataFileList list_data_files(Compiler *compiler, const char *folder, Position position) {
    const FolderEntry *entries = list_folder(compiler, folder), *subfolder = NULL;
    for (const FolderEntry *entry = entries; entry != NULL; entry = entry->next) {
        const char *format =
            entry->facts.kind == FILE_FOLDER ? logged_format(compiler, entry) : NULL;
        if (format != NULL) compiler_unsupported(compiler, position, "%s (%s)", format, folder);
    }
    DataFileList files = {0};
    for (const FolderEntry *entry = entries; entry != NULL; entry = entry->next) {
        if (is_hidden(entry->name)) continue;
        refuse_partitions(compiler, entry, 1, position);
        if (entry->facts.kind == FILE_FOLDER) subfolder = entry;
        if (entry->facts.kind == FILE_REGULAR && entry->facts.size > 0) {
            LIST_PUSH(compiler, &files, data_file(compiler, entry->path, entry->facts));
        }
    }
    if (files.count == 0) {
        compiler_fail(compiler, "UNABLE_TO_INFER_SCHEMA", position,
                      "Unable to infer schema for Parquet: the folder %s holds no data file%s.",
                      folder, subfolder != NULL ? ", and its subfolders are not read" : "");
    }
    if (subfolder != NULL) {
        compiler_warn(compiler, "SUBFOLDER_IGNORED",
                      "Only the files directly in %s are read, not those in %s.", folder,
                      subfolder->path);
    }
    qsort((void *)files.items, files.count, sizeof(DataFilePointer), compare_paths);
    return files;
}

static DataFileList find_files(Compiler *compiler, const char *location, Position position) {
    const char *path = compiler_text(compiler, bytes_of(local_path(compiler, location, position)));
    FileFacts facts;
    compiler_check(compiler, file_describe(path, &facts, compiler->error));
    DataFileList files = {0};
    switch (facts.kind) {
    case FILE_REGULAR: LIST_PUSH(compiler, &files, data_file(compiler, path, facts)); return files;
    case FILE_FOLDER: return list_data_files(compiler, path, position);
    case FILE_SPECIAL:
        compiler_fail(compiler, "FAILED_READ_FILE.NO_HINT", position,
                      "Encountered error while reading file %s. Parquet is read from its end, so "
                      "it cannot come from a pipe or a device.",
                      path);
    case FILE_MISSING:
        if (strpbrk(path, "*?[{") != NULL) {
            compiler_unsupported(compiler, position, "glob patterns in paths (%s)", location);
        }
        compiler_fail(compiler, "PATH_NOT_FOUND", position, "Path does not exist: %s.", location);
    }
    UNREACHABLE();
}

/* Names that differ only in case come out side by side, and equal ones next to each other. */
static int compare_names(const void *left, const void *right) {
    const char *left_name = (*(const ColumnPointer *)left)->name;
    const char *right_name = (*(const ColumnPointer *)right)->name;
    int order = strcasecmp(left_name, right_name);
    return order != 0 ? order : strcmp(left_name, right_name);
}

static void refuse_duplicates(Compiler *compiler, const FileTable *table, Position position) {
    size_t count = table->columns.count;
    if (count < 2) return;
    ColumnPointer *sorted =
        compiler_copy(compiler, table->columns.items, count * sizeof(ColumnPointer));
    qsort((void *)sorted, count, sizeof(ColumnPointer), compare_names);
    for (size_t index = 1; index < count; index++) {
        if (!names_match(compiler->settings, sorted[index - 1]->name, sorted[index]->name))
            continue;
        compiler_fail(compiler, "COLUMN_ALREADY_EXISTS", position,
                      "The column `%s` already exists in %s. If the names differ in case, set "
                      "spark.sql.caseSensitive to true.",
                      sorted[index]->name, table->files.items[0]->path);
    }
}

const FileTable *file_table_open(Compiler *compiler, const char *location, Position position) {
    FileTable *table =
        CLONE(compiler, FileTable, .location = compiler_text(compiler, bytes_of(location)),
              .files = find_files(compiler, location, position));
    DataFile *first = compiler_copy(compiler, table->files.items[0], sizeof *first);
    compiler_check(compiler,
                   parquet_footer_read(first, compiler->arena, &first->footer, compiler->error));
    table->files.items[0] = first;
    table->columns = parquet_columns(compiler, first);
    refuse_duplicates(compiler, table, position);
    return table;
}

double file_table_estimate_rows(const FileTable *table) {
    enum { GUESSED_BYTES_PER_VALUE = 4 };
    const DataFile *first = table->files.items[0];
    double rows = (double)parquet_row_count(first->footer), other_bytes = -(double)first->size;
    FOR_EACH(file, table->files) other_bytes += (double)file->size;
    /* Spark writes its first file even if that has no rows. */
    double row_size = rows > 0 ? (double)first->size / rows
                               : (double)(table->columns.count * GUESSED_BYTES_PER_VALUE + 1);
    return rows + other_bytes / row_size;
}

ColumnEstimate file_table_estimate_column(const FileTable *table, const char *name) {
    enum { KEY_REPEATS = 8 };
    const DataFile *first = table->files.items[0];
    ColumnEstimate estimate = parquet_estimate_column(first, name);
    double rows = (double)parquet_row_count(first->footer);
    /* Values that seldom repeat are keys, and the other files are likely to hold other ones. */
    if (table->files.count > 1 && estimate.distinct * KEY_REPEATS > rows) {
        estimate.distinct *= file_table_estimate_rows(table) / rows;
    }
    return estimate;
}
