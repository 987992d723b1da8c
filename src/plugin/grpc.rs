//! gRPC over HTTP/2, at the level of frames, so that headers, trailers and unread messages pass as they came.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll};

use anyhow::{Result, bail};
use bytes::{BufMut, Bytes, BytesMut};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, TE};
use http::{HeaderMap, HeaderName, HeaderValue};
use http_body::Frame;
use http_body_util::BodyExt;
use hyper::body::Incoming;
pub use tonic::Code;
use tonic::Status;

use super::{Method, Protocol, wire};

/// A flag for compression, and the message's length in four bytes.
const PREFIX: usize = 5;
/// The largest message that providers send or accept.
const MAX_MESSAGE: usize = 256 << 20;
/// Up to this size a message is copied behind its prefix, so that both leave in one frame.
const COPY_LIMIT: usize = 64 << 10;
/// From this size of a call on, memory counts for more than time.
const LARGE: usize = 2 << 20;
/// HTTP/2's flow-control window for one call, large enough that a schema never waits for credit.
pub const WINDOW: u32 = 16 << 20;

const STATUS: HeaderName = HeaderName::from_static("grpc-status");
const GRPC: HeaderValue = HeaderValue::from_static("application/grpc");

/// One side of a call.
pub enum Body {
    /// Chunks that follow each other, and trailers.
    Whole(VecDeque<Bytes>, Option<Box<HeaderMap>>),
    Streaming(Incoming),
}

impl Default for Body {
    fn default() -> Self {
        Self::Whole(VecDeque::new(), None)
    }
}

impl Body {
    fn framed(parts: &[Bytes], trailers: Option<Box<HeaderMap>>) -> Self {
        let length: usize = parts.iter().map(Bytes::len).sum();
        let (copied, kept) = if length <= COPY_LIMIT { (parts, &[][..]) } else { (&[][..], parts) };
        let mut first =
            BytesMut::with_capacity(PREFIX + copied.iter().map(Bytes::len).sum::<usize>());
        first.put_u8(0);
        first.put_u32(u32::try_from(length).unwrap_or(u32::MAX));
        copied.iter().for_each(|part| first.put_slice(part));
        Self::Whole([first.freeze()].into_iter().chain(kept.iter().cloned()).collect(), trailers)
    }

    /// Reads one side of a unary call to its end.
    pub async fn gather(mut incoming: Incoming) -> Result<Self> {
        let (mut first, mut joined, mut trailers) = (None::<Bytes>, BytesMut::new(), None);
        while let Some(frame) = incoming.frame().await {
            let chunk = match frame?.into_data() {
                Ok(chunk) if chunk.is_empty() => continue,
                Ok(chunk) => chunk,
                Err(frame) => {
                    trailers = frame.into_trailers().ok().map(Box::new);
                    continue;
                }
            };
            match first.take() {
                None if joined.is_empty() => first = Some(chunk),
                None => joined.put(chunk),
                Some(start) => {
                    joined.reserve(PREFIX + announced(&start).unwrap_or(0).min(MAX_MESSAGE));
                    joined.put(start);
                    joined.put(chunk);
                }
            }
            if joined.len() > PREFIX + MAX_MESSAGE {
                bail!("a message is larger than {} MiB", MAX_MESSAGE >> 20);
            }
        }
        let all = first.unwrap_or_else(|| joined.freeze());
        Ok(Self::Whole(Some(all).filter(|all| !all.is_empty()).into_iter().collect(), trailers))
    }

    /// The one uncompressed message that this holds.
    fn message(&self) -> Option<Bytes> {
        let Self::Whole(chunks, _) = self else { return None };
        let first = chunks.front()?;
        let length = announced(first).filter(|_| first.first() == Some(&0))?;
        let message = match (chunks.len(), chunks.back()) {
            (1, _) => first.slice(PREFIX..),
            (2, Some(last)) if first.len() == PREFIX => last.clone(),
            _ => Bytes::from(chunks.iter().flatten().skip(PREFIX).copied().collect::<Vec<u8>>()),
        };
        (message.len() == length).then_some(message)
    }
}

fn announced(frame: &[u8]) -> Option<usize> {
    Some(u32::from_be_bytes(frame.get(1..PREFIX)?.try_into().ok()?) as usize)
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        match self.get_mut() {
            Self::Streaming(incoming) => Pin::new(incoming).poll_frame(context),
            Self::Whole(chunks, trailers) => {
                let frame = chunks
                    .pop_front()
                    .map(Frame::data)
                    .or_else(|| trailers.take().map(|it| Frame::trailers(*it)));
                Poll::Ready(frame.map(Ok))
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        match self {
            Self::Streaming(incoming) => incoming.is_end_stream(),
            Self::Whole(chunks, trailers) => chunks.is_empty() && trailers.is_none(),
        }
    }
}

pub struct Call {
    pub method: Method,
    pub head: Box<http::request::Parts>,
    pub body: Body,
}

impl Call {
    /// A call of trueplan's own.
    pub fn new(method: Method, protocol: Protocol, message: Bytes) -> Result<Self> {
        let request = http::Request::post(format!("https://localhost{}", method.path(protocol)));
        let (head, ()) =
            request.header(CONTENT_TYPE, GRPC).header(TE, "trailers").body(())?.into_parts();
        Ok(Self { method, head: head.into(), body: Body::framed(&[message], None) })
    }

    pub async fn receive(request: http::Request<Incoming>) -> Result<Self> {
        let (head, incoming) = request.into_parts();
        let method = Method::of(head.uri.path());
        let body = if method.is_unary() {
            Body::gather(incoming).await?
        } else {
            Body::Streaming(incoming)
        };
        Ok(Self { method, head: head.into(), body })
    }

    /// The method's name on the wire.
    pub fn name(&self) -> &str {
        self.head.uri.path().rsplit('/').next().unwrap_or_default()
    }

    pub fn message(&self) -> Result<Bytes> {
        self.body.message().ok_or_else(|| {
            anyhow::anyhow!("the request of {} is not one uncompressed message", self.name())
        })
    }

    pub fn is_large(&self) -> bool {
        self.body.message().is_some_and(|message| message.len() > LARGE)
    }

    /// The resource type that the request names.
    pub fn type_name(&self) -> Option<String> {
        let (field, message) = (self.method.type_field()?, self.body.message()?);
        String::from_utf8(wire::content(&message, field)?.into()).ok()
    }

    /// This call with another message.
    pub fn with(&self, message: Bytes) -> Self {
        let mut head = self.head.clone();
        head.headers.remove(CONTENT_LENGTH);
        Self { method: self.method, head, body: Body::framed(&[message], None) }
    }
}

pub struct Reply(pub http::Response<Body>);

impl Reply {
    pub fn new(message: Bytes) -> Self {
        let trailers = HeaderMap::from_iter([(STATUS, HeaderValue::from(Code::Ok as u16))]);
        let mut response = http::Response::new(Body::framed(&[message], Some(trailers.into())));
        response.headers_mut().insert(CONTENT_TYPE, GRPC);
        Self(response)
    }

    pub fn error(code: Code, text: &str) -> Self {
        Self(Status::new(code, text).into_http())
    }

    /// Whether a unary call ended with `code`.
    pub fn is(&self, code: Code) -> bool {
        let trailers = match self.0.body() {
            Body::Whole(_, Some(trailers)) => trailers,
            _ => self.0.headers(),
        };
        trailers.get(STATUS) == Some(&HeaderValue::from(code as u16))
    }

    /// The message of a unary call; `None` if the call failed.
    pub fn message(&self) -> Result<Option<Bytes>> {
        match self.0.body().message() {
            _ if !self.is(Code::Ok) => Ok(None),
            None => bail!("the provider's reply is not one uncompressed message"),
            message => Ok(message),
        }
    }

    /// This reply with another message, which is `parts` one after the other.
    pub fn with(self, parts: &[Bytes]) -> Self {
        let (mut head, body) = self.0.into_parts();
        head.headers.remove(CONTENT_LENGTH);
        let trailers = match body {
            Body::Whole(_, trailers) => trailers,
            Body::Streaming(_) => None,
        };
        Self(http::Response::from_parts(head, Body::framed(parts, trailers)))
    }

    /// A copy of a unary reply.
    pub fn copy(&self) -> Self {
        let body = match self.0.body() {
            Body::Whole(chunks, trailers) => Body::Whole(chunks.clone(), trailers.clone()),
            Body::Streaming(_) => Body::default(),
        };
        let mut response = http::Response::new(body);
        *response.status_mut() = self.0.status();
        *response.headers_mut() = self.0.headers().clone();
        Self(response)
    }
}

/// Runs hyper's tasks on the one thread that the proxy has.
#[derive(Clone, Copy)]
pub struct LocalExecutor;

impl<F: Future + 'static> hyper::rt::Executor<F> for LocalExecutor {
    fn execute(&self, future: F) {
        tokio::task::spawn_local(future);
    }
}
