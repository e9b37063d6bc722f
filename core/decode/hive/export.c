/* A common mistake in exporting the notification log, which the JSON's own error would not point to. */
#include "decode/readers.h"

#include <string.h>

void export_explain_failure(const hcs_record *record, errbuf *error)
{
    static const char doubled[] = "\"{\\\\\""; /* how a message then begins: "{\\" */
    if (record->data && memmem(record->data, record->data_size, doubled, strlen(doubled)))
        error_wrap(error, "its backslashes are doubled, as psql's \\copy and mysql -B write them; export the "
                          "log with psql -At or mysql -BNr instead");
}
