/* Asks the metastore for the columns of tables whose serde decides on them. */
#ifndef HCATSYNC_ENGINE_FIELDS_H
#define HCATSYNC_ENGINE_FIELDS_H

#include "engine/host/instance.h"

/* Costs nothing for any other change. Without an answer, the table stays as it is, which may be incomplete.
 */
hcs_status fields_look_up(instance *metastore, hcs_change *change);

#endif
