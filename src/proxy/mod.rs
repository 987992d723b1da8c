//! The proxy: what runs when Terraform launches this binary as a provider, and the order of its layers.
//!
//! Everything runs on one thread. The proxy mostly waits, and a hand-over between threads would
//! cost more than the work.

mod covered;
mod layers;
mod observe;
mod parent;
pub mod schemas;
mod server;
mod stack;
mod verified;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, anyhow};
use tower::ServiceBuilder;
use tracing::field::Empty;

use crate::launch::channel::Launched;
use crate::launch::real_cli::RealCli;
use crate::launch::{Run, Task, naming, unignore};
use crate::plugin::{Protocol, handshake};
use crate::report::trace::{self, Tracing};
use crate::workspace::{Locked, WorkingFolder};
use covered::CoveredTypes;
use layers::advice::Advice;
pub use layers::cache;
use layers::cache::{Cache, Store};
use layers::errors::{self, Errors};
use layers::forward::Forward;
use layers::locate::{Locate, Locator};
use layers::plan_deletes::PlanDeletes;
use layers::policy::PolicyLayer;
use layers::prune::Prune;
use layers::trace::Trace;
use parent::Parent;
use schemas::Catalog;
use stack::{Stack, Wrap};
use verified::Verified;
pub use verified::hash_ahead;

/// Serves the provider that `launched_as` (`…/terraform-provider-<type>`) stands for.
pub fn main(launched_as: &Path) -> ExitCode {
    unignore::restore_variable();
    let outcome = if handshake::is_launched_as_plugin() {
        block_on(serve(launched_as))
    } else {
        Err(anyhow!(
            "under this name it is a provider, which only Terraform or OpenTofu can start. Try `trueplan --help`"
        ))
    };
    outcome.map_or_else(
        |error| {
            // Terraform shows a first line that is no handshake, and hides standard error.
            _ = writeln!(std::io::stdout(), "trueplan: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    tokio::task::LocalSet::new().block_on(&runtime, work)
}

async fn serve(launched_as: &Path) -> Result<()> {
    let signals = server::Signals::new()?;
    let tracing = Tracing::from_env();
    let launch = tracing::info_span!(
        "launch",
        provider = Empty,
        provider_version = Empty,
        otel.status_code = Empty
    );
    tracing.root(&launch);
    let service = assemble(launched_as, &launch).await.unwrap_or_else(|error| {
        launch.record("otel.status_code", "error");
        let protocol = handshake::offered().pop().unwrap_or(Protocol::V6);
        server::Service {
            stack: errors::everything(&error),
            protocol,
            provider: None,
            sockets_in: None,
            channel: None,
        }
    });
    server::run(service, signals, tracing).await
}

async fn assemble(launched_as: &Path, launch: &tracing::Span) -> Result<server::Service> {
    let working_folder = WorkingFolder::open(Path::new("."))?;
    let run = Rc::new(Run::current(&working_folder)?);
    let parent = Rc::new(Parent::new(working_folder.clone()));
    if let Some(channel) = &run.channel {
        let started = parent.invocation.as_ref().filter(|_| run.coordinator().is_some());
        // A run that has ended fails the first request that matters.
        _ = channel
            .ask_now(Launched { cli: started.map(|it| RealCli::new(it, &working_folder, &[])) });
    }
    // Rules are borrowed for as long as the process lives.
    let policy = &*Box::leak(Box::new(run.policy()?));
    let locked = working_folder.provider_for(launched_as)?;
    launch
        .record("provider", locked.address.to_string())
        .record("provider_version", &locked.version);
    let reporter = run.reporter(policy, Some(locked.clone()))?;
    // Without a command's span, a launch is the top of the trace.
    if run.channel.is_none() {
        trace::label(launch, &run.tag);
    }
    let locator = Rc::new(Locator::new(&run, policy));
    if run.task.watches() || naming(policy, &locked.address).is_some() {
        locator.begin().await?;
    }

    let (provider, cached) = lower_layers(&working_folder, &locked, run.folder.clone()).await?;
    let catalog = Rc::new(Catalog::new(cached.clone(), provider.protocol()));
    let (sockets_in, channel) = (run.folder.clone(), run.channel.clone());
    let pruning = cache::is_on()?.then(|| run.coordinator().cloned()).flatten();
    let types = Rc::new(CoveredTypes::new(policy, run.clone(), catalog.clone()));
    let needs_deletes = policy.rules.iter().any(|rule| rule.kind.needs().deletes);
    let plan_deletes = (needs_deletes || run.task == Task::Explain)
        .then(|| PlanDeletes { catalog: catalog.clone() });
    let stack: Stack = ServiceBuilder::new()
        // Outermost, so that a span covers all the work of a call and sees how it ended.
        .layer(Wrap::new(Trace { launch: launch.clone() }))
        // Turns the failures of the layers below into errors that Terraform shows.
        .layer(Wrap::new(Errors))
        // Above the policy, so that it advises only on what the rules have left.
        .layer(Wrap::new(Advice::new(policy, run.clone(), parent.clone(), catalog.clone())))
        // Above the policy, so that it follows the values that the CLI will send back.
        .layer(Wrap::new(Locate { locator: locator.clone(), types: types.clone() }))
        // Above the cache, so that what is cached never depends on the policy.
        .layer(Wrap::new(PolicyLayer::new(
            policy,
            run,
            reporter,
            catalog,
            locator,
            types,
            parent.clone(),
        )))
        // Below the policy, which then sees a provider that plans every delete.
        .layer(Wrap::optional(plan_deletes))
        // Beside the catalog, so that trueplan itself sees every schema.
        .layer(Wrap::optional(pruning.map(|it| Prune::new(it, parent))))
        .service(cached);
    Ok(server::Service {
        stack,
        protocol: provider.protocol(),
        provider: Some(provider),
        sockets_in,
        channel,
    })
}

/// The layers that know no policy, and the provider at their bottom.
async fn lower_layers(
    working_folder: &WorkingFolder,
    locked: &Locked,
    sockets_in: Option<PathBuf>,
) -> Result<(Rc<Forward>, Stack)> {
    let store = Store::from_env()?;
    // First, so that a package which the lock file refuses is neither started nor answered for.
    let package =
        Verified::new(working_folder.package(locked)?, locked, &store, sockets_in.as_deref())?;
    let mut cache = Cache::new(store, package.hash());
    let provider = Rc::new(Forward::new(package, cache.protocol(), sockets_in).await?);
    cache.set_protocol(provider.protocol());
    let stack = ServiceBuilder::new()
        // Answers what describes the provider, so that many launches never start it.
        .layer(Wrap::new(cache))
        // The real provider, which starts only when a call gets this far.
        .service(provider.clone().into_stack());
    Ok((provider, stack))
}
