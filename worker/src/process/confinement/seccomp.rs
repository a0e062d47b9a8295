//! The system calls that a worker may make. Any other fails with `EPERM`.

use std::collections::BTreeMap;

use libc::c_long;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::status::Status::{self, Active, Missing};

const ALLOWED: &[c_long] = &[
    // Frames, on the socket that the worker was born with. The contracts' descriptor rides on one.
    libc::SYS_recvmsg,
    libc::SYS_sendto,
    libc::SYS_ppoll,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_poll,
    libc::SYS_lseek,
    libc::SYS_close,
    // V8's message when it aborts, on stderr.
    libc::SYS_write,
    // Memory. See also `MAPPING`.
    libc::SYS_brk,
    libc::SYS_madvise,
    libc::SYS_mremap,
    libc::SYS_munmap,
    // What the locks and one-time set-ups of C++ and Rust use, even on one thread.
    libc::SYS_futex,
    libc::SYS_sched_yield,
    libc::SYS_rt_sigprocmask,
    libc::SYS_getpid,
    libc::SYS_gettid,
    // Clocks, where the vDSO doesn't serve them, and randomness.
    libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep,
    libc::SYS_gettimeofday,
    libc::SYS_getrandom,
    // A wait resumes through this after the worker was frozen for an approval.
    libc::SYS_restart_syscall,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// Allowed too, but without `PROT_EXEC` when V8 is jitless. Each takes the protection third.
const MAPPING: &[c_long] = &[libc::SYS_mmap, libc::SYS_mprotect, libc::SYS_pkey_mprotect];

/// The compiled allow-list.
pub struct Filter {
    program: Result<BpfProgram, BackendError>,
    jitless: bool,
}

impl Filter {
    /// Compiles the list for this processor.
    pub fn new(jitless: bool) -> Self {
        Self { program: compile(jitless), jitless }
    }

    /// Binds every thread of the process.
    pub fn apply(&self) -> Status {
        let memory = if self.jitless { ", and no executable memory" } else { "" };
        match self.program.as_ref().map(|program| seccompiler::apply_filter_all_threads(program)) {
            Ok(Ok(())) => Active(format!("allows {} system calls{memory}", ALLOWED.len() + MAPPING.len())),
            Ok(Err(error)) => Missing(error.to_string()),
            Err(error) => Missing(error.to_string()),
        }
    }
}

fn compile(jitless: bool) -> Result<BpfProgram, BackendError> {
    let mut mapping_rules = Vec::new();
    if jitless {
        let not_executable = SeccompCmpOp::MaskedEq(libc::PROT_EXEC as u64);
        let protection = SeccompCondition::new(2, SeccompCmpArgLen::Dword, not_executable, 0)?;
        mapping_rules.push(SeccompRule::new(vec![protection])?);
    }
    let mut rules: BTreeMap<_, _> = ALLOWED.iter().map(|&call| (call, Vec::new())).collect();
    rules.extend(MAPPING.iter().map(|&call| (call, mapping_rules.clone())));
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(rules, refuse, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?.try_into()
}
