/* The rank agent is a small program through which the launcher starts every rank, on any host. It
 * adds the shim and its settings to the environment that the rank would have had, so the user's
 * launch command needs no change.
 *
 *   rank-agent SETTINGS PROGRAM [ARGUMENT...]
 *
 * SETTINGS is one word: NAME=VALUE pairs, joined by commas, with %XX for any character that a shell
 * or this format might misread. */
#pragma once

#define RANK_AGENT_FILE "rank-agent"

/* Without arguments the agent is a task prolog of Slurm, and takes its settings from this variable.
 * srun passes on names that begin with SLURM_ even with --export=NONE. */
#define RANK_AGENT_SLURM_SETTINGS "SLURM_RANK_AGENT_SETTINGS"
