/* Asks what the folder allows. */
#include "event_files.h"

#define PROBE ".hcatsync-probe"

static file_result check_errors(folder *place, errbuf *error)
{
    AUTO_FREE void *scope = mem_scope(NULL);
    file_page page;
    const file_result result = folder_list(place, scope, ERRORS, "", &page, error);
    return result == FILE_OK ? folder_probe(place, ERRORS, error) : result == FILE_MISSING ? FILE_OK : result;
}

/* A sticky folder is fine for files of our own, so it takes a file to tell. */
file_result access_check(folder *place, bool plans, errbuf *error)
{
    AUTO_FREE scan *found = NULL;
    file_result result = scan_folder(NULL, place, "", NULL, &found, error);
    if (result != FILE_OK || plans)
        return result;
    result = folder_probe(place, "", error);
    if (result == FILE_OK)
        result = check_errors(place, error);
    if (result == FILE_OK && found->count)
        result = folder_probe_removal(place, found->files[0].name.text, error);
    /* Older HttpFS servers do not know these questions, which is no reason to refuse them. */
    return result == FILE_MISCONFIGURED ? FILE_OK : result;
}

/* A NameNode answers also when every DataNode is down, so this writes a file. A refusal is an answer too. */
bool access_is_working(const spool *to)
{
    errbuf error;
    if (folder_status(to->place, "", NULL, &error) != FILE_OK)
        return false;
    if (!to->consumes)
        return true;
    const file_result result = folder_write(to->place, PROBE, "\n", 1, &error);
    folder_delete(to->place, PROBE, &error);
    return result != FILE_UNAVAILABLE && result != FILE_MISCONFIGURED;
}
