/* scheduler/stages.h: cuts a query's plans into stages, at the exchanges that move rows.
 *
 * A stage is a plan whose root is an exchange, a subquery or the query's own root, and in which
 * other stages are materialized leaves. It refers to nothing in the session, so it can be sent. */
#pragma once
#include "planner/physical.h"

/* Adds the stages under `root` that are yet to run, and then `root` itself. */
void stages_add(Compiler *compiler, const Physical *root, PhysicalList *stages);

/* The same for a query's root, which if it is an exchange is a stage and then read by another. */
void stages_add_result(Compiler *compiler, const Physical *root, PhysicalList *stages);

Bytes stage_serialize(Compiler *compiler, const Physical *stage);
const Physical *stage_deserialize(Compiler *compiler, Bytes bytes);
