/* column/cast.h: converts values from one type to another, as Spark's CAST does. */
#pragma once
#include "column/environment.h"
#include "column/vector.h"

bool cast_is_allowed(Type from, Type to, ErrorMode mode);
bool cast_is_total(Type from, Type to); /* Every value converts, with no error and no new null. */

/* Converts `count` rows of `in`, which is flattened, to out->type. New strings go to `strings`. */
MUST_USE Status cast_vector(const Environment *environment, ErrorMode mode, const Vector *in,
                            size_t count, Vector *out, Arena *strings, Error *error);
