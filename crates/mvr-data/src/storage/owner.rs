//! The process that works in a folder, and whether it still lives.
//!
//! A lock alone cannot tell. A forked worker keeps its dead parent's lock, and on Lustre's `localflock` or an object
//! store each node has locks of its own.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fmt, fs};

use ring::digest::{SHA256, digest};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::folder_lock::LockState;

/// A process, as it signs a folder. The scopes are short hashes, so that all of it fits a file name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Owner {
    /// The machine's name.
    host: String,
    /// The running kernel. It changes at each boot.
    boot: String,
    /// The kernel and the mount. Processes that share it see each other's locks.
    lock_scope: String,
    /// The kernel and the container. Processes that share it see each other's IDs.
    pid_scope: String,
    pub(super) pid: u32,
    /// The process's start, in clock ticks since the boot, or 0 if unknown. It tells the process from a later one with
    /// its ID.
    start_time: u64,
}

/// Whether an owner's process still runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Liveness {
    Alive,
    Dead,
    /// Nothing shows it, as for a process on another node.
    Unknown,
}

impl Owner {
    /// This process, as it works in `folder`.
    pub(super) fn current(folder: &Path) -> Self {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        // Only Linux has these two. Elsewhere the machine's name stands for the kernel, and there are no containers.
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_else(|_| host.clone());
        let container = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        let mount = folder.metadata().map_or(0, |found| found.dev());
        let pid = std::process::id();
        Self {
            host: short_hash(&host),
            boot: short_hash(&boot),
            lock_scope: short_hash(format!("{boot} {mount}")),
            pid_scope: short_hash(format!("{boot} {}", container.display())),
            pid,
            start_time: ProcessStatus::read("self").map_or(0, |status| status.start_time),
        }
    }

    /// Reads what [`fmt::Display`] wrote. Anything may follow it after a hyphen.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut fields = text.split('-');
        Some(Self {
            host: fields.next()?.into(),
            boot: fields.next()?.into(),
            lock_scope: fields.next()?.into(),
            pid_scope: fields.next()?.into(),
            pid: fields.next()?.parse().ok()?,
            start_time: fields.next()?.parse().ok()?,
        })
    }

    /// What `observer` can know of this owner, having tried to take its lock.
    pub(super) fn liveness(&self, observer: &Self, lock: LockState) -> Liveness {
        let by_process = if self.pid_scope == observer.pid_scope { self.look_up_process() } else { Liveness::Unknown };
        let has_rebooted = self.host == observer.host && self.boot != observer.boot;
        match (by_process, lock) {
            (Liveness::Alive | Liveness::Dead, _) => by_process,
            (_, LockState::HeldElsewhere) => Liveness::Alive,
            (_, LockState::Taken) if self.lock_scope == observer.lock_scope || has_rebooted => Liveness::Dead,
            _ => Liveness::Unknown,
        }
    }

    fn look_up_process(&self) -> Liveness {
        let Some(pid) = self.pid.try_into().ok().and_then(Pid::from_raw) else { return Liveness::Unknown };
        if test_kill_process(pid) == Err(Errno::SRCH) {
            return Liveness::Dead;
        }
        // A container may have its host's /proc, in which the numbers mean other processes.
        let is_proc_ours = ProcessStatus::read("self").is_some_and(|status| status.pid == std::process::id());
        match ProcessStatus::read(&self.pid.to_string()) {
            Some(status) if is_proc_ours && (status.has_exited || status.start_time != self.start_time) => {
                Liveness::Dead
            }
            Some(_) if is_proc_ours => Liveness::Alive,
            _ => Liveness::Unknown,
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, boot, lock_scope, pid_scope, pid, start_time } = self;
        write!(f, "{host}-{boot}-{lock_scope}-{pid_scope}-{pid}-{start_time}")
    }
}

/// What Linux says in `/proc/PID/stat`.
struct ProcessStatus {
    pid: u32,
    /// A process that has exited keeps its ID until its parent waits for it.
    has_exited: bool,
    start_time: u64,
}

impl ProcessStatus {
    fn read(process: &str) -> Option<Self> {
        const FIELDS_BETWEEN_STATE_AND_START_TIME: usize = 18;
        let bytes = fs::read(format!("/proc/{process}/stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let (pid, _) = text.split_once(' ')?;
        // The program's name comes in brackets, and may hold anything.
        let (_, after_name) = text.rsplit_once(") ")?;
        let mut fields = after_name.split(' ');
        Some(Self {
            pid: pid.parse().ok()?,
            has_exited: matches!(fields.next()?, "Z" | "X"),
            start_time: fields.nth(FIELDS_BETWEEN_STATE_AND_START_TIME)?.parse().ok()?,
        })
    }
}

/// Eight hex digits that stand for `bytes` in a file name.
pub(super) fn short_hash(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&digest(&SHA256, bytes.as_ref()).as_ref()[..4])
}

#[cfg(test)]
mod tests {
    use Liveness::{Alive, Dead, Unknown};

    use super::*;

    impl Owner {
        /// An owner with this one's process ID, on another machine.
        pub(in crate::storage) fn on_another_node(&self) -> Self {
            let other = || "other".to_owned();
            Self { host: other(), boot: other(), lock_scope: other(), pid_scope: other(), ..self.clone() }
        }

        /// A process of this machine that has ended.
        pub(in crate::storage) fn ended(&self) -> Self {
            let mut child = std::process::Command::new("true").spawn().unwrap();
            child.wait().unwrap();
            Self { pid: child.id(), ..self.clone() }
        }
    }

    fn this_process() -> Owner {
        Owner::current(Path::new("."))
    }

    /// What is known of `owner` if its lock can be taken, is held, and is not offered.
    fn verdicts(owner: &Owner) -> [Liveness; 3] {
        let locks = [LockState::Taken, LockState::HeldElsewhere, LockState::Unsupported];
        locks.map(|lock| owner.liveness(&this_process(), lock))
    }

    #[test]
    fn an_owner_is_read_back_from_a_name() {
        assert_eq!(Owner::parse(&format!("{}-a1B2c3", this_process())), Some(this_process()));
        assert_eq!(Owner::parse("a1B2c3"), None);
    }

    #[test]
    fn an_ended_process_is_dead_though_its_worker_holds_the_lock() {
        assert_eq!(verdicts(&this_process().ended()), [Dead; 3]);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_running_process_is_alive_unless_it_has_only_inherited_the_id() {
        let running = this_process();
        assert_eq!(verdicts(&running), [Alive; 3]);
        assert_eq!(verdicts(&Owner { start_time: running.start_time + 1, ..running }), [Dead; 3]);
    }

    #[test]
    fn a_free_lock_proves_nothing_about_another_node() {
        assert_eq!(verdicts(&this_process().on_another_node()), [Unknown, Alive, Unknown]);
    }

    #[test]
    fn a_free_lock_is_proof_in_another_container_or_after_a_reboot() {
        let here = this_process();
        let in_container =
            Owner { boot: here.boot.clone(), lock_scope: here.lock_scope.clone(), ..here.on_another_node() };
        assert_eq!(verdicts(&in_container), [Dead, Alive, Unknown]);
        let before_reboot = Owner { host: here.host.clone(), ..here.on_another_node() };
        assert_eq!(verdicts(&before_reboot), [Dead, Alive, Unknown]);
    }
}
