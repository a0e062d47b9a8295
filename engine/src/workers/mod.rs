//! The workers' processes and sockets.

mod fork_server;
mod link;
mod pool;
mod worker;

pub(crate) use self::fork_server::Freezer;
pub(crate) use self::link::{Frame, FrameWriter, LinkError};
pub(crate) use self::pool::Pool;
pub(crate) use self::worker::Worker;
