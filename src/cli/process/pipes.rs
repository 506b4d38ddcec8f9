//! A child's stdout and stderr, read with a time limit: a process that left the group
//! may hold them open for ever.

use std::io::{self, Read};
use std::process::{ChildStderr, ChildStdout};
use std::time::Duration;

pub use platform::Pipes;

const CHUNK: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Out,
    Err,
}

#[cfg(unix)]
mod platform {
    use std::fs::File;
    use std::os::fd::OwnedFd;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    use super::{CHUNK, ChildStderr, ChildStdout, Duration, Read, Stream, io};

    pub struct Pipes {
        open: Vec<(Stream, File)>,
        buffer: Vec<u8>,
    }

    impl Pipes {
        pub fn new(out: Option<ChildStdout>, err: Option<ChildStderr>) -> Self {
            let both = [(Stream::Out, out.map(OwnedFd::from)), (Stream::Err, err.map(Into::into))];
            let open = both.into_iter().filter_map(|(stream, pipe)| Some((stream, pipe?.into())));
            Self { open: open.collect(), buffer: vec![0; CHUNK] }
        }

        pub fn are_closed(&self) -> bool {
            self.open.is_empty()
        }

        /// Hands over what arrives within `patience`, and says whether anything happened.
        pub fn read(
            &mut self,
            patience: Duration,
            mut take: impl FnMut(Stream, &[u8]),
        ) -> io::Result<bool> {
            let mut watched: Vec<_> =
                self.open.iter().map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN)).collect();
            let patience = Timespec::try_from(patience).map_err(io::Error::other)?;
            rustix::io::retry_on_intr(|| poll(&mut watched, Some(&patience)))?;
            let ready: Vec<bool> = watched.iter().map(|pipe| !pipe.revents().is_empty()).collect();
            for index in (0..ready.len()).rev().filter(|&index| ready[index]) {
                let (stream, pipe) = &mut self.open[index];
                match pipe.read(&mut self.buffer)? {
                    0 => drop(self.open.remove(index)),
                    length => take(*stream, &self.buffer[..length]),
                }
            }
            Ok(ready.contains(&true))
        }
    }
}

/// Windows cannot poll a pipe, so a thread reads each.
#[cfg(not(unix))]
mod platform {
    use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};

    use super::{CHUNK, ChildStderr, ChildStdout, Duration, Read, Stream, io};

    pub struct Pipes {
        chunks: Receiver<(Stream, Vec<u8>)>,
        closed: bool,
    }

    impl Pipes {
        pub fn new(out: Option<ChildStdout>, err: Option<ChildStderr>) -> Self {
            let (sender, chunks) = sync_channel(2);
            forward(Stream::Out, out, sender.clone());
            forward(Stream::Err, err, sender);
            Self { chunks, closed: false }
        }

        pub fn are_closed(&self) -> bool {
            self.closed
        }

        /// Hands over what arrives within `patience`, and says whether anything happened.
        pub fn read(
            &mut self,
            patience: Duration,
            mut take: impl FnMut(Stream, &[u8]),
        ) -> io::Result<bool> {
            let received = self.chunks.recv_timeout(patience);
            self.closed = received == Err(RecvTimeoutError::Disconnected);
            Ok(received.map(|(stream, chunk)| take(stream, &chunk)).is_ok())
        }
    }

    fn forward(
        stream: Stream,
        pipe: Option<impl Read + Send + 'static>,
        sender: SyncSender<(Stream, Vec<u8>)>,
    ) {
        let Some(mut pipe) = pipe else { return };
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK];
            while let Ok(length @ 1..) = pipe.read(&mut buffer)
                && sender.send((stream, buffer[..length].to_vec())).is_ok()
            {}
        });
    }
}
