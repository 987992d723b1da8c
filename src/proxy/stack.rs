//! The shape that every layer of the proxy has.

use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use anyhow::Result;

use crate::plugin::grpc::{Call, Reply};

type Answering = Pin<Box<dyn Future<Output = Result<Reply>>>>;

/// Some layers and what is below them. It is always ready: Terraform bounds the calls in flight.
#[derive(Clone)]
pub struct Stack(Rc<dyn Fn(Call) -> Answering>);

impl Stack {
    pub fn new<F: Future<Output = Result<Reply>> + 'static>(
        answer: impl Fn(Call) -> F + 'static,
    ) -> Self {
        Self(Rc::new(move |call| Box::pin(answer(call))))
    }

    pub fn send(&self, call: Call) -> Answering {
        self.0(call)
    }
}

impl tower::Service<Call> for Stack {
    type Response = Reply;
    type Error = anyhow::Error;
    type Future = Answering;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, call: Call) -> Answering {
        self.send(call)
    }
}

/// One layer. It may call `next` any number of times.
pub trait Middleware: 'static {
    fn handle(&self, call: Call, next: &Stack) -> impl Future<Output = Result<Reply>>;
}

/// A [`Middleware`] as a tower layer.
pub struct Wrap<M>(Option<Rc<M>>);

impl<M> Wrap<M> {
    pub fn new(middleware: M) -> Self {
        Self::optional(Some(middleware))
    }

    /// `None` is no layer at all.
    pub fn optional(middleware: Option<M>) -> Self {
        Self(middleware.map(Rc::new))
    }
}

impl<M: Middleware> tower::Layer<Stack> for Wrap<M> {
    type Service = Stack;

    fn layer(&self, next: Stack) -> Stack {
        let Some(middleware) = self.0.clone() else { return next };
        Stack::new(move |call| {
            let (middleware, next) = (middleware.clone(), next.clone());
            async move { middleware.handle(call, &next).await }
        })
    }
}
