#include "daemon/worker/call_graph.h"

struct call_node {
    struct string_map references;
    UT_hash_handle hh;
    char name[];
};

void call_graph_add(struct call_graph *graph, const char *from, const char *to)
{
    struct call_node *node = NULL;
    HASH_FIND_STR(graph->nodes, from, node);
    if (!node) {
        node = must_alloc(sizeof *node + strlen(from) + 1);
        memcpy(node->name, from, strlen(from) + 1);
        HASH_ADD_STR(graph->nodes, name, node);
    }
    map_set(&node->references, to, NULL);
}

void call_graph_clear(struct call_graph *graph)
{
    while (graph->nodes) {
        AUTO_FREE struct call_node *node = graph->nodes;
        HASH_DEL(graph->nodes, node);
        map_clear(&node->references);
    }
}

struct string_map call_graph_reach(const struct call_graph *graph, const char *start)
{
    struct string_map found = {0};
    map_set(&found, start, NULL);
    /* A map keeps its order, so the loop also visits the names that it adds. */
    MAP_FOR_EACH (function, &found) {
        struct call_node *node = NULL;
        HASH_FIND_STR(graph->nodes, function->key, node);
        if (node)
            map_set_all(&found, &node->references);
    }
    return found;
}
