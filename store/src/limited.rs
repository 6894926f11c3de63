use std::{cell::Cell, io, io::Read};

/// A reader that fails once it has used up `room`, which its owner refills as each record ends.
pub struct LimitedReader<'a, R> {
    pub bytes: R,
    pub room: &'a Cell<u64>,
    /// What the error says.
    pub problem: &'static str,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        let room = self.room.get().checked_sub(length as u64);
        self.room.set(room.ok_or_else(|| io::Error::other(self.problem))?);
        Ok(length)
    }
}
