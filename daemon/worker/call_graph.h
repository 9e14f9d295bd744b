/* Records which functions of a program refer to which. Each compiler builds such a graph to find
 * the kernels that can reach the barrier of the whole grid, and so need a cooperative launch. */
#pragma once

#include "client/base/base.h"

/* This node refers to every function whose address is held in data, such as a vtable. */
#define CALL_GRAPH_POINTERS "<pointers>"

/* A graph starts as all zeros, and owns copies of its names. */
struct call_graph {
    struct call_node *nodes;
};

#define AUTO_CALL_GRAPH __attribute__((cleanup(call_graph_clear))) struct call_graph

/* `to` is a function, or any other name that the caller wants to search for later. */
void call_graph_add(struct call_graph *graph, const char *from, const char *to);
void call_graph_clear(struct call_graph *graph);

/* Returns the set of all that `start` refers to, directly or not. The caller clears it. */
struct string_map call_graph_reach(const struct call_graph *graph, const char *start);
