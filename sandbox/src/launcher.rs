//! Starting this executable again as a launcher, and talking to it.
//!
//! A launcher's arguments are its task and its order. Its standard input is a socket, which no jailed
//! program inherits: what comes back over it is the launcher's own word, and cannot be forged.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::Serialize;

use crate::error::{Error, Result, Step};

/// A launcher's `argv[0]`.
pub(crate) const NAME: &str = "chessbench-jail";

/// Without [`launch_if_asked`](crate::launch_if_asked), a launcher would run the whole application again.
pub(crate) static CAN_LAUNCH: AtomicBool = AtomicBool::new(false);

/// Starts a launcher on its end of a socket pair, in a process group that Ctrl-C does not reach.
pub(crate) fn start(
    task: &str,
    order: &impl Serialize,
    socket: UnixStream,
    stdout: Stdio,
    stderr: Stdio,
) -> Result<Child> {
    if !CAN_LAUNCH.load(Ordering::Relaxed) {
        return Err(Error::System("`main` must call `launch_if_asked` to use the jail".into()));
    }
    // This link names the running file even after a rebuild has put another in its place.
    Command::new("/proc/self/exe")
        .arg0(NAME)
        .arg(task)
        .arg(serde_json::to_string(order).step("write the launcher's order")?)
        .env_clear()
        .current_dir("/")
        .process_group(0)
        .stdin(OwnedFd::from(socket))
        .stdout(stdout)
        .stderr(stderr)
        .spawn()
        .step("start the jail's launcher")
}

/// Passes a descriptor to the other end of `socket`.
pub(crate) fn send_fd(socket: &UnixStream, fd: BorrowedFd) -> io::Result<()> {
    let fds = [fd];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&fds));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
    Ok(())
}

/// Takes the descriptor that [`send_fd`] passed.
pub(crate) fn receive_fd(socket: impl AsFd) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let fd = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut fds) => fds.next(),
        _ => None,
    });
    fd.ok_or_else(|| io::Error::other("no descriptor arrived"))
}
