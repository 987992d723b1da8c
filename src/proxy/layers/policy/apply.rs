//! The Apply call. Once the provider has been called, every path returns its state.

use anyhow::{Result, ensure};
use bytes::Bytes;
use prost::Message;

use super::asker::Asker;
use super::{Covered, PolicyLayer, new_salt, record_only};
use crate::engine::{self, Applied, ApplyRequest, History, Packed, Pending, Prepared, Report};
use crate::launch::once::once_per_command;
use crate::plugin::Method;
use crate::plugin::grpc::{Call, Code, Reply};
use crate::plugin::messages::diagnostic::Level;
use crate::plugin::messages::{
    self, ApplyReply, Diagnostic, Encoded, PlanReply, PlanRequest, decode,
};
use crate::plugin::private::Private;
use crate::plugin::wire::Splice;
use crate::proxy::layers::errors::{add_diagnostics, with_diagnostics};
use crate::proxy::stack::Stack;
use crate::report::Subject;
use crate::value::{Text, Value};

/// The object that is applied.
struct Target<'a> {
    covered: &'a Covered,
    addresses: Vec<Text>,
    asker: Asker<'a>,
}

impl PolicyLayer {
    pub(super) async fn apply(
        &self,
        mut call: Call,
        mut private: Private,
        covered: Option<&Covered>,
        next: &Stack,
    ) -> Result<Reply> {
        let request: messages::ApplyRequest = decode(&call.message()?)?;
        ensure!(
            !private.pending.is_discarded,
            "the CLI is applying a plan that trueplan expected it to discard, and that no `deny` has judged. \
             Nothing was sent. Run the command without -destroy and -minimal-refresh"
        );
        if let (Some(_), Some(record)) = (&private.pending.carrier, &private.pending.catch_up) {
            return record_only::applied(request, record.clone());
        }
        if let Some(predecessor) = private.pending.giver()
            && Encoded::is_null(&request.planned)
        {
            self.require_carried(predecessor).await?;
        }
        let mut diagnostics = Vec::new();
        if let Some(covered) = covered {
            self.reread_predecessor(
                &call,
                covered,
                &request,
                &private.pending,
                next,
                &mut diagnostics,
            )
            .await?;
            if Diagnostic::any_error(&diagnostics) {
                return Ok(with_diagnostics(Method::Apply, &diagnostics));
            }
        }
        let is_concerned = |covered: &&Covered| match Encoded::is_null(&request.planned) {
            true => covered.rules.needs(|it| it.deletes),
            false => covered.rules.needs(|it| it.results) || private.pending.concerns_apply(),
        };
        let mut rewritten = None;
        if let Some(covered) = covered.filter(is_concerned) {
            let prior = Encoded::value(&request.prior, &covered.rules.ty)?;
            let addresses = self.locator.addresses(covered, &prior).await?;
            if Encoded::is_null(&request.planned) {
                private.pending.addresses = addresses.clone();
            }
            let mut target =
                Target { covered, addresses, asker: self.asker(covered, &request, next)? };
            let (prepared, splice) = prepare(&mut target, &request, prior, &private).await?;
            self.tell(
                &call,
                &target,
                &prepared.sent.prior,
                prepared.reports.clone(),
                &mut diagnostics,
            )
            .await?;
            if Diagnostic::any_error(&diagnostics) {
                return Ok(with_diagnostics(Method::Apply, &diagnostics));
            }
            call = call.with(splice.apply(&call.message()?)?);
            rewritten = Some((target, prepared));
        }

        let reply = next.send(call.with(call.message()?)).await?;
        let (reply, message) = match reply.message() {
            Ok(Some(message)) => (reply, message),
            Ok(None) if reply.is(Code::Unavailable) && private.record.is_some() => {
                let message = unanswered(request);
                (Reply::new(message.clone()), message)
            }
            _ => return Ok(reply),
        };
        let mut splice = Splice::default();
        let concluded = self
            .conclude(&call, rewritten, &message, &mut private, &mut splice, &mut diagnostics)
            .await;
        diagnostics.extend(concluded.err().map(|error| Diagnostic::failure(&error)));
        add_diagnostics(&mut splice, Method::Apply, &diagnostics);
        Ok(private.restore(Method::Apply, reply.copy(), splice).unwrap_or(reply))
    }

    /// A replacement has two calls, in either order. Only before the first is the old object as its owner left it.
    async fn reread_predecessor(
        &self,
        call: &Call,
        covered: &Covered,
        request: &messages::ApplyRequest,
        pending: &Pending,
        next: &Stack,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let is_create = Encoded::is_null(&request.prior);
        let Some(old) = pending
            .predecessor
            .as_ref()
            .filter(|_| is_create || Encoded::is_null(&request.planned))
        else {
            return Ok(());
        };
        let name =
            format!("replacement of {}", serde_json::to_string(&Packed(old.state().clone()))?);
        if once_per_command(&self.parent.working_folder, &name, &()).is_ok_and(|it| it.is_some()) {
            return Ok(());
        }
        // The private bytes and the identity of a create are the new object's.
        let about_old =
            messages::ApplyRequest { private: Bytes::new(), identity: None, ..request.clone() };
        let mut asker = self.asker(covered, if is_create { &about_old } else { request }, next)?;
        let reports = engine::reread_predecessor(&covered.rules, pending, &mut asker).await;
        let target = Target { covered, addresses: old.addresses().into(), asker };
        self.tell(call, &target, old.state(), reports, diagnostics).await
    }

    fn asker<'a>(
        &self,
        covered: &'a Covered,
        request: &messages::ApplyRequest,
        next: &'a Stack,
    ) -> Result<Asker<'a>> {
        let messages::ApplyRequest { type_name, private, meta, identity, .. } = request.clone();
        let plan = PlanRequest { type_name, private, meta, identity, ..PlanRequest::default() };
        let protocol = self.catalog.protocol;
        let plan = Call::new(Method::Plan, protocol, plan.encode_to_vec().into())?;
        Ok(Asker::new(&covered.rules, plan, None, protocol, next))
    }

    /// Checks the result and gives `private` the next record. What was done before a failure holds.
    async fn conclude(
        &self,
        call: &Call,
        rewritten: Option<(Target<'_>, Prepared<'static>)>,
        message: &Bytes,
        private: &mut Private,
        splice: &mut Splice,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let reply: ApplyReply = decode(message)?;
        let failed = Diagnostic::any_error(&reply.diagnostics);
        // A record that no rule keeps up would go stale.
        if !failed || Encoded::is_null(&reply.actual) {
            private.set_history(History::Absent);
        }
        let Some((mut target, prepared)) = rewritten else { return Ok(()) };
        let covered = target.covered;
        let actual = Encoded::value(&reply.actual, &covered.rules.ty)?;
        let mut result = Applied { actual: actual.clone(), failed, legacy: reply.legacy };
        let (history, reports) =
            prepared.conclude(&covered.rules, &mut result, &mut target.asker).await?;
        private.set_history(history);
        if result.actual != actual {
            splice.set(
                ApplyReply::ACTUAL,
                &Encoded::of(&result.actual, &covered.rules.ty)?.encode_to_vec(),
            );
        }
        if result.legacy && !reply.legacy {
            splice.raise(ApplyReply::LEGACY);
        }
        self.tell(call, &target, &actual, reports, diagnostics).await
    }

    async fn tell(
        &self,
        call: &Call,
        Target { covered, addresses, .. }: &Target<'_>,
        state: &Value,
        mut reports: Vec<Report<'_>>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let resource_id = self.screen(covered, addresses, state, &mut reports).await;
        let subject =
            Subject { rpc: call.name(), resource_type: &covered.name, resource_id, addresses };
        diagnostics.extend(self.reporter.diagnostics(&subject, &reports));
        self.reporter.record(Some(&subject), &reports)
    }
}

/// The engine's preparation, and the changes that it needs in the call.
async fn prepare(
    Target { covered, asker, .. }: &mut Target<'_>,
    request: &messages::ApplyRequest,
    prior: Value,
    private: &Private,
) -> Result<(Prepared<'static>, Splice)> {
    use messages::ApplyRequest as Fields;
    let rules = &covered.rules;
    let value = |field| Encoded::value(field, &rules.ty);
    let given =
        ApplyRequest { prior, config: value(&request.config)?, planned: value(&request.planned)? };
    let (history, pending) = (private.history(), private.pending.clone());
    let prepared =
        engine::prepare(rules, given.clone(), history, pending, new_salt()?, asker).await?;

    let mut splice = Splice::default();
    for (field, old, new) in [
        (Fields::PRIOR, &given.prior, &prepared.sent.prior),
        (Fields::PLANNED, &given.planned, &prepared.sent.planned),
        (Fields::CONFIG, &given.config, &prepared.sent.config),
    ] {
        if old != new {
            splice.set(field, &Encoded::of(new, &rules.ty)?.encode_to_vec());
        }
    }
    if let Some(question) = &prepared.asked {
        let reply = asker.exchange(question)?.reply.message()?.unwrap_or_default();
        splice.set(Fields::PRIVATE, &decode::<PlanReply>(&reply)?.private);
    }
    Ok((prepared, splice))
}

/// What Terraform makes of an apply whose provider died, as a reply that can carry the record.
fn unanswered(request: messages::ApplyRequest) -> Bytes {
    let detail = "The provider ended during the apply, so the change may have been made in part. Plan again to see what is left.";
    let error = Diagnostic::new(Level::Error, "Plugin did not respond".into(), detail.into());
    let actual = request.prior.filter(|_| !Encoded::is_null(&request.planned));
    ApplyReply { actual, diagnostics: vec![error], ..ApplyReply::default() }.encode_to_vec().into()
}
