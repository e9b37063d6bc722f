/* A catalog in memory, laid over the live one, so that a dry run's later batches see its earlier ones. */
#ifndef HCATSYNC_SQL_OVERLAY_H
#define HCATSYNC_SQL_OVERLAY_H

#include "common/sql/driver.h"

/*
 * Gives the target a driver that changes nothing. execute() keeps each plan's `results` and renders its
 * steps; commit() prints them through the host, and prints nothing if there are none; rollback() forgets
 * both. Names that it has no result for are asked of the live driver. If there is none, every role exists.
 */
void sql_overlay_attach(sql_target *target);
/* Adds text to what the transaction prints. */
void sql_overlay_print(const sql_target *target, const char *text);
/* Gives the host the names that the overlay holds. */
void sql_overlay_list(const sql_target *target);
/* Likewise for survey(). */
void sql_overlay_survey(const sql_target *target);
/* Whether a plan has touched the name, so that the live target no longer tells how it is. */
bool sql_overlay_has(const sql_target *target, sql_name name);

#endif
