#include "preload/base/state.h"

struct shim_state shim;
_Thread_local struct thread_state this_thread;
