/** Importing this makes a process send itself SIGTERM once its parent is gone. SIGKILL cannot be forwarded. */
const CHECK_EVERY_MS = 100;

// A parent that names itself is missed even if it died before this line ran.
const parent = Number(process.env.SKERRY_PARENT_PID ?? process.ppid);
delete process.env.SKERRY_PARENT_PID;

setInterval(() => {
  if (process.ppid !== parent) process.kill(process.pid, "SIGTERM");
}, CHECK_EVERY_MS).unref();
