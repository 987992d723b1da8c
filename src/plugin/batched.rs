//! A connection that sends the frames of one call together.
//!
//! hyper writes a call's headers, message and trailers from different tasks. Sent one by one, each
//! would wake the other process.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

use super::socket::Connection;

/// The HTTP/2 frame that answers the ping by which grpc-go sizes its windows. That ping follows most
/// messages and has no deadline, so this waits for the next frame. A ping with a deadline has other data.
const SIZING_ANSWER: [u8; 17] = [0, 0, 8, 6, 1, 0, 0, 0, 0, 2, 4, 16, 16, 9, 14, 7, 7];

pub struct Batched {
    connection: BufWriter<Box<dyn Connection>>,
    /// Something was written since the other tasks last had a turn.
    fresh: bool,
    /// The bytes written since the last flush ended. Some may be waiting below the buffer, in TLS.
    unflushed: usize,
}

impl Batched {
    pub fn new(connection: Box<dyn Connection>) -> Self {
        Self { connection: BufWriter::new(connection), fresh: false, unflushed: 0 }
    }
}

impl AsyncRead for Batched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_read(context, buffer)
    }
}

impl AsyncWrite for Batched {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.fresh = true;
        let written = ready!(Pin::new(&mut self.connection).poll_write(context, bytes))?;
        self.unflushed += written;
        Poll::Ready(Ok(written))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.unflushed == SIZING_ANSWER.len() && self.connection.buffer() == SIZING_ANSWER {
            return Poll::Ready(Ok(()));
        }
        if std::mem::take(&mut self.fresh) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        ready!(Pin::new(&mut self.connection).poll_flush(context))?;
        self.unflushed = 0;
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    /// What the peer has once each of `rounds` was written and flushed.
    async fn received(rounds: &[&[&[u8]]]) -> Vec<u8> {
        let (ours, mut theirs) = tokio::io::duplex(1 << 20);
        // As TLS does, it holds bytes back until it is flushed.
        let mut batched = Batched::new(Box::new(BufWriter::with_capacity(1 << 20, ours)));
        for round in rounds {
            for bytes in *round {
                batched.write_all(bytes).await.unwrap();
            }
            batched.flush().await.unwrap();
        }
        drop(batched);
        let mut all = Vec::new();
        theirs.read_to_end(&mut all).await.unwrap();
        all
    }

    #[tokio::test]
    async fn only_a_lone_answer_to_a_sizing_ping_waits() {
        let (answer, large) = (&SIZING_ANSWER[..], &vec![1; 1 << 16][..]);
        let other = &[&answer[..9], &[0; 8]].concat()[..];
        assert_eq!(received(&[&[b"frame"], &[answer]]).await, b"frame");
        assert_eq!(received(&[&[answer], &[b"frame"]]).await, [answer, b"frame"].concat());
        assert_eq!(received(&[&[other]]).await, other);
        assert!(received(&[&[large, answer]]).await == [large, answer].concat());
    }
}
