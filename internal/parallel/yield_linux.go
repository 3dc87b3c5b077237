package parallel

import "syscall"

// yieldCore lets another thread run, if one is waiting for this core.
func yieldCore() { _, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) }
