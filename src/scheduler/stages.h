/* scheduler/stages.h: cuts a query's plans into stages, at the exchanges that move rows.
 *
 * A stage is a plan whose root is an exchange, a subquery or the query's own root, and in which
 * other stages are materialized leaves. It refers to nothing in the session, so it can be sent. */
#pragma once
#include "planner/physical.h"

/* The last is the query's root. */
PhysicalList stages_of(Compiler *compiler, const QueryPlan *query);

Bytes stage_serialize(Compiler *compiler, const Physical *stage);
const Physical *stage_deserialize(Compiler *compiler, Bytes bytes);
