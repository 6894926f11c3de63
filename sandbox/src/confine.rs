//! What a launcher gives up before it becomes a jailed program: identity, cores and resources.

use rustix::io::Errno;
use rustix::process::{
    Gid, Pid, Resource, Rlimit, Signal, Uid, getpid, getppid, getrlimit, getuid,
    set_parent_process_death_signal, setrlimit,
};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet, CapabilitySets, CpuSet};

use crate::error::{Error, Result, Step};
use crate::sys;

/// Spare user ids start here, above those that account tools and container managers hand out.
const SPARE_IDS: u32 = 0x7100_0000;
const STACK_BYTES: u64 = 8 << 20;

/// Leaves root, if we are root, for a user id that no other process has. Returns whether it did.
///
/// Root is exempt from the process limit, and a shared id would share that limit. The capabilities
/// stay until [`keep_capabilities`].
pub fn leave_root() -> Result<bool> {
    let needed = CapabilitySet::SETUID
        | CapabilitySet::SETGID
        | CapabilitySet::SETPCAP
        | CapabilitySet::KILL
        | CapabilitySet::CHOWN
        | CapabilitySet::FOWNER
        | CapabilitySet::DAC_OVERRIDE;
    let held = thread::capabilities(None).step("read our capabilities")?.effective;
    if !getuid().is_root() || !held.contains(needed) {
        return Ok(false);
    }
    // This keeps access to root's files. gVisor lacks it, and there the jail stays a root without powers.
    if thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_SETUID_FIXUP).is_err() {
        return Ok(false);
    }
    let id = SPARE_IDS + getpid().as_raw_pid() as u32;
    let (user, group) = (Uid::from_raw(id), Gid::from_raw(id));
    match thread::set_thread_res_gid(group, group, group) {
        // A user namespace lacks the id. Its root is an ordinary user to the rest of the machine.
        Err(Errno::INVAL) => return Ok(false),
        result => result.step("leave root's group")?,
    }
    thread::set_thread_groups(&[]).step("leave root's groups")?;
    thread::set_thread_res_uid(user, user, user).step("leave root")?;
    Ok(true)
}

/// Drops every capability but `wanted`, and the one that lets root's programs pass through any
/// folder. Landlock still decides what they can open.
pub fn keep_capabilities(wanted: CapabilitySet) -> Result<()> {
    let held = thread::capabilities(None).step("read our capabilities")?.effective;
    let kept = held & (wanted | CapabilitySet::DAC_OVERRIDE);
    let inheritable = kept & CapabilitySet::DAC_OVERRIDE;
    thread::set_capabilities(
        None,
        CapabilitySets { effective: kept, permitted: kept, inheritable },
    )
    .step("drop capabilities")?;
    // Root keeps its capabilities across an exec without this.
    if !inheritable.is_empty() && !getuid().is_root() {
        thread::configure_capability_in_ambient_set(inheritable, true)
            .step("keep access to root's files")?;
    }
    Ok(())
}

/// Has the kernel kill this process when `parent` ends. It must follow [`leave_root`], which would
/// undo it.
pub fn die_with(parent: i32) -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL)).step("tie the jail to its parent")?;
    if getppid() != Pid::from_raw(parent) {
        return Err(Error::System("the jail's parent has gone".into()));
    }
    Ok(())
}

/// The steps that every jailed program shares.
pub fn prepare(core: Option<usize>) -> Result<()> {
    keep_capabilities(CapabilitySet::empty())?;
    if let Some(core) = core {
        let mut set = CpuSet::new();
        if core < CpuSet::MAX_CPU {
            set.set(core);
        }
        thread::sched_setaffinity(None, &set).step(format_args!("pin the jail to core {core}"))?;
    }
    sys::reset_signals();
    sys::close_others_on_exec().step("close inherited files")?;
    thread::set_no_new_privs(true).step("give up new privileges")?;
    // One byte, unlike none, also keeps a dump from being piped to a crash reporter.
    limit_at_most(Resource::Core, 1)?;
    let stack = Rlimit { current: Some(STACK_BYTES), ..getrlimit(Resource::Stack) };
    setrlimit(Resource::Stack, stack).step("give the jail an 8 MiB stack (see `ulimit -Hs`)")
}

/// Sets a limit that the program is promised. A lower one of our own would be charged to it.
pub fn limit(resource: Resource, value: u64) -> Result<()> {
    setrlimit(resource, Rlimit { current: Some(value), maximum: Some(value) })
        .step(format_args!("set the jail's {resource:?} limit to {value} (see `ulimit -Ha`)"))
}

/// Sets a limit that only guards the machine, or keeps a lower one.
pub fn limit_at_most(resource: Resource, value: u64) -> Result<()> {
    limit(resource, getrlimit(resource).maximum.map_or(value, |ours| ours.min(value)))
}

/// Allows `bytes` of address space, all of which may be data.
pub fn limit_memory(bytes: u64) -> Result<()> {
    limit(Resource::Data, bytes)?;
    limit(Resource::As, bytes)
}

/// Allows `tasks` processes and threads.
///
/// The kernel counts all that a user has. Unless the jail has an id to itself, the limit therefore
/// leaves room for everything that runs now and for much that may start meanwhile.
pub fn limit_tasks(tasks: u64, has_own_id: bool) -> Result<()> {
    const ROOM: u64 = 2048;
    let others = if has_own_id { 0 } else { u64::from(rustix::system::sysinfo().procs) + ROOM };
    limit_at_most(Resource::Nproc, tasks + others)
}
