/*
 * The marks of one transaction, which go to the sink after its changes. Most follow from the parked changes:
 * a name is behind for as long as one is parked for it. So they are worked out anew for each name that the
 * transaction has touched, and no way in or out of the parked list can leave a wrong one behind.
 */
#ifndef HCATSYNC_ENGINE_MARKS_H
#define HCATSYNC_ENGINE_MARKS_H

#include "engine/write/group.h"

typedef struct marks marks;

/* NULL for a sink that takes no marks. All that follow take NULL. */
marks *marks_new(const void *owner, instance *sink, const parked_list *parked);

/* It replaces an earlier one of that name. Its table, if it has one, must last as long as `self`. */
void marks_add(marks *self, const hcs_name *name, hcs_change mark);
/* A definition or a drop is on its way, which outdates what was added for its names. */
void marks_withdraw(marks *self, const hcs_change *change);
/* The sink has answered. `unparked` if a refusal was only reported. */
void marks_note_answer(marks *self, const attempt *done, bool unparked);
/* It had a definition that the sink never got. That matters if the table is then dropped. */
void marks_note_missed(marks *self, const hcs_name *name);
/* A parked rename to this name has merged with the change that takes its table away again. */
void marks_note_vacated(marks *self, const hcs_name *name);
/* The entry is about to be removed without being applied: by the user, or because the rules exclude it. */
void marks_note_discard(marks *self, const parked_change *entry, bool is_excluded);

/* One attempt for each mark that is due. `bare` leaves the definitions out, so that the sink runs no DDL. */
group marks_take(marks *self, bool bare);

#endif
