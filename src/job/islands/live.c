/* The live options of an island's filters, which are bound anew when its first frames come. */
#include "job/islands/island.h"
#include "plan/live/knobs.h"

bool weft_islands_lock_filters(WeftIslands *islands, WeftElementList *list)
{
    if (!islands)
        return true;
    weft_monitor_lock(islands->monitor);
    for (const WeftIsland *island = islands->first; island; island = island->next) {
        const WeftDescription *description = &island->description;
        if (!WEFT_GROW(list->items, list->capacity, list->count + description->element_count + 1))
            return false;
        for (size_t i = 0; i < description->element_count; i++)
            list->items[list->count++] = description->elements[i];
    }
    return true;
}

void weft_islands_unlock_filters(WeftIslands *islands)
{
    if (islands)
        weft_monitor_unlock(islands->monitor);
}

void weft_island_inherit_changes(WeftIsland *island, const WeftDescription *older)
{
    const WeftDescription *newer = &island->description;
    for (size_t i = 0; i < older->element_count; i++) {
        const WeftElement *from = older->elements[i];
        for (size_t k = 0; weft_element_knobs(from) && k < newer->element_count; k++) {
            const WeftElement *to = newer->elements[k];
            if (weft_element_knobs(to) && to->filter.graph == from->filter.graph &&
                to->filter.position == from->filter.position)
                weft_knobs_inherit(weft_element_knobs(to), weft_element_knobs(from));
        }
    }
}
