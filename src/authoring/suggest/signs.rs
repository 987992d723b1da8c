//! Signs that something other than a person sets a value: a controller's key, an autoscaler or an attachment.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::difference::Difference;
use super::words::{AUTOSCALING, CODE};
use super::{Side, capacity};
use crate::engine::Observation;
use crate::value::{Glob, Node, Value};

/// An attachment names few things.
const MOST_TEXTS: usize = 20;

/// The keys, and the names of elements, that well-known controllers write.
const CONTROLLERS: &[(&str, &str)] = &[
    ("kubernetes.io/cluster/*", "EKS"),
    ("kubernetes.io/role/*elb", "EKS"),
    ("eks:*", "EKS"),
    ("karpenter.sh/*", "Karpenter"),
    ("k8s.io/cluster-autoscaler/*", "the cluster autoscaler"),
    ("elbv2.k8s.aws/*", "the AWS Load Balancer Controller"),
    ("AmazonECSManaged", "ECS"),
    ("map-migrated", "the AWS Migration Acceleration Program"),
    ("hidden-link:*", "Azure"),
    ("aks-managed-*", "AKS"),
    ("goog-*", "Google Cloud"),
    ("cloud.google.com/neg*", "GKE"),
    ("autopilot.gke.io/*", "GKE Autopilot"),
    ("client.knative.dev/*", "gcloud"),
    ("run.googleapis.com/client-*", "gcloud"),
    ("kubectl.kubernetes.io/restartedAt", "`kubectl rollout restart`"),
    ("deployment.kubernetes.io/revision", "Kubernetes"),
    ("field.cattle.io/publicEndpoints", "Rancher"),
    ("cattle.io/status", "Rancher"),
    ("lifecycle.cattle.io/*", "Rancher"),
    ("argocd.argoproj.io/*", "Argo CD"),
    ("*.toolkit.fluxcd.io/*", "Flux"),
    ("meta.helm.sh/*", "Helm"),
    ("metallb.*/ip-allocated-from-pool", "MetalLB"),
    ("scaledobject.keda.sh/*", "KEDA"),
    ("reloader.stakater.com/last-reloaded-from", "Reloader"),
    ("STAKATER_*", "Reloader"),
    ("istio-proxy", "Istio"),
    ("istio-init", "Istio"),
    ("sidecar.istio.io/status", "Istio"),
    ("linkerd-proxy", "Linkerd"),
    ("linkerd-init", "Linkerd"),
];

pub fn controller(key: &str) -> Option<&'static str> {
    let found = CONTROLLERS.iter().find(|(keys, _)| Glob((*keys).into()).matches(key));
    found.map(|(_, name)| *name)
}

/// What the object itself shows of an owner of the value at `at`.
pub fn in_object(seen: &Observation, at: &Difference) -> Option<String> {
    if let Some(name) = at.place.keys.last().and_then(|key| controller(key)) {
        return Some(format!("{name} is known to write this."));
    }
    let is_code = at.place.names.last().is_some_and(|name| CODE.is_in(name));
    let versions = [seen.stored.unwrap_or(seen.prior), seen.prior]
        .map(|it| capacity::number(it.field("latest_version")));
    if is_code && matches!(versions, [Some(stored), Some(live)] if live > stored) {
        return Some(
            "it came as a new version of the object, which is how a pipeline releases.".into(),
        );
    }
    capacity::of(at)?;
    let scales_itself = |(name, value): (&str, &Value)| AUTOSCALING.is_in(name) && is_on(value);
    let mut settings = Vec::new();
    attributes(seen.prior, seen.schema.root(), &mut settings);
    if let Some((name, _)) = settings.into_iter().find(|setting| scales_itself(*setting)) {
        return Some(format!("its `{name}` is set."));
    }
    let tags = seen.prior.field("tag").children().filter_map(|tag| tag.field("key").as_str());
    let mut keys = tags.chain(seen.prior.field("tags").fields().keys().map(|key| &**key));
    keys.any(|key| key == "k8s.io/cluster-autoscaler/enabled")
        .then(|| "it is tagged for the cluster autoscaler.".into())
}

fn is_on(value: &Value) -> bool {
    !value.is_null() && !value.is_zero() && value.as_str() != Some("false")
}

/// Collects the attributes that hold a value, and those of blocks of which there is only one.
fn attributes<'a>(value: &'a Value, node: Node<'_>, found: &mut Vec<(&'a str, &'a Value)>) {
    if node.holds_one() {
        attributes(value.item(0), node.item(0), found);
    } else if node.block().is_some() {
        for (name, field) in value.fields() {
            let is_switched = ["_enabled", "autoscaling", "autoscale", "autoresize"]
                .iter()
                .any(|ending| name.ends_with(ending));
            if is_switched || matches!(field, Value::Bool(_) | Value::Number(_)) {
                found.push((name, field));
            }
            attributes(field, node.field(name), found);
        }
    }
}

/// A digest of what a scaler calls the thing that it scales, or of the two things that an attachment joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handle(u64);

impl Handle {
    /// `None` unless every part is known.
    fn of(parts: &[Option<&str>]) -> Option<Self> {
        let parts: Vec<&str> = parts.iter().copied().collect::<Option<_>>()?;
        let mut hasher = DefaultHasher::new();
        parts.join("/").to_lowercase().hash(&mut hasher);
        parts.iter().all(|part| !part.is_empty()).then(|| Self(hasher.finish()))
    }
}

/// The value at a dotted `path`, through blocks of which there is only one.
fn text<'a>(object: &'a Value, path: &str) -> Option<&'a str> {
    let step = |value: &'a Value, name| value.items().first().unwrap_or(value).field(name);
    path.split('.').fold(object, step).as_str()
}

/// A Kubernetes object's kind, in no particular case, its namespace, and the object itself.
fn kubernetes<'a>(seen: &Observation<'a>) -> Option<(String, &'a str, &'a Value)> {
    let (kind, object) = match seen.type_name.strip_prefix("kubernetes_")? {
        "manifest" => {
            let manifest = seen.prior.field("manifest");
            (text(manifest, "kind")?.to_lowercase(), manifest)
        }
        kind => (kind.split("_v").next()?.replace('_', ""), seen.prior),
    };
    Some((kind, text(object, "metadata.namespace").unwrap_or("default"), object))
}

/// What `seen` scales, if it is an autoscaler.
pub fn scaled_by(seen: &Observation) -> Vec<Handle> {
    let get = |path| text(seen.prior, path);
    if let Some((kind, namespace, object)) = kubernetes(seen) {
        let (what, reference) = match &*kind {
            "horizontalpodautoscaler" | "scaledobject" => ("replicas", "scaleTargetRef"),
            "verticalpodautoscaler" => ("resources", "targetRef"),
            _ => return Vec::new(),
        };
        let target = |field| {
            text(object, &format!("spec.{reference}.{field}"))
                .or_else(|| text(object, &format!("spec.scale_target_ref.{field}")))
        };
        let kind = target("kind").or(Some("deployment"));
        return Vec::from_iter(Handle::of(&[Some(what), Some(namespace), kind, target("name")]));
    }
    Vec::from_iter(match seen.type_name {
        "aws_autoscaling_policy" | "aws_autoscaling_schedule" => {
            Handle::of(&[Some("aws_autoscaling_group"), get("autoscaling_group_name")])
        }
        "aws_ecs_capacity_provider" => {
            Handle::of(&[get("auto_scaling_group_provider.auto_scaling_group_arn")])
        }
        "aws_appautoscaling_target" => {
            let dimension = get("scalable_dimension").and_then(|all| all.rsplit(':').next());
            Handle::of(&[get("resource_id"), dimension])
        }
        "google_compute_autoscaler" | "google_compute_region_autoscaler" => {
            Handle::of(&[get("target").map(from_project)])
        }
        "azurerm_monitor_autoscale_setting" => Handle::of(&[get("target_resource_id")]),
        _ => None,
    })
}

/// Each two things that `seen` joins, if it is a resource that only attaches one to another.
pub fn attached_by(seen: &Observation) -> Vec<Handle> {
    let endings =
        ["_attachment", "_association", "_member", "_membership", "_rule", "_route", "_tag"];
    if !endings.iter().any(|ending| seen.type_name.ends_with(ending)) {
        return Vec::new();
    }
    let named = texts(seen.config);
    named
        .iter()
        .flat_map(|one| {
            named.iter().filter_map(move |other| {
                Handle::of(&[Some(one), Some(other)]).filter(|_| one != other)
            })
        })
        .collect()
}

/// For each member that was added at `at`, what an attachment of it would join.
pub fn attachments(seen: &Observation, at: &Difference) -> Vec<Vec<Handle>> {
    let mut members = Vec::from_iter(at.only_in(Side::Live).into_iter().map(Value::as_str));
    if members.is_empty() && at.values.planned.is_empty() {
        members.push(at.place.keys.last().map(|key| &**key).or(at.values.prior.as_str()));
    }
    let joined = |member| {
        Vec::from_iter(
            ["id", "name", "arn"]
                .into_iter()
                .filter_map(|name| Handle::of(&[text(seen.prior, name), member])),
        )
    };
    members.into_iter().map(joined).collect()
}

fn texts(value: &Value) -> Vec<&str> {
    value.as_str().into_iter().chain(value.children().flat_map(texts)).take(MOST_TEXTS).collect()
}

/// Google names an object by a URL, or by the end of that.
fn from_project(link: &str) -> &str {
    link.find("projects/").and_then(|start| link.get(start..)).unwrap_or(link)
}

/// What a scaler of the value at `at` would call it.
pub fn handles(seen: &Observation, at: &Difference) -> Vec<Handle> {
    let (get, names) = (|path| text(seen.prior, path), &at.place.names);
    if let Some((kind, namespace, object)) = kubernetes(seen) {
        let what =
            names.iter().map(|name| &**name).find(|name| ["replicas", "resources"].contains(name));
        let parts = [what, Some(namespace), Some(&kind), text(object, "metadata.name")];
        return Vec::from_iter(Handle::of(&parts));
    }
    let name = names.last().map_or("", |name| name);
    if capacity::of(at).is_none() || name.starts_with("min") || name.starts_with("max") {
        return Vec::new();
    }
    let special = match seen.type_name {
        "aws_ecs_service" => {
            let cluster = get("cluster").and_then(|arn| arn.rsplit('/').next());
            Handle::of(&[Some("service"), cluster, get("name"), Some("DesiredCount")])
        }
        "aws_dynamodb_table" => {
            let index = at.place.element.iter().flat_map(|index| [Some("index"), Some(&**index)]);
            let dimension = format!("{}units", name.replace('_', ""));
            let table = [Some("table"), get("name")].into_iter();
            Handle::of(&Vec::from_iter(table.chain(index).chain([Some(&*dimension)])))
        }
        _ => Handle::of(&[Some(seen.type_name), get("name")]),
    };
    let usual = [get("arn"), get("id"), get("self_link").map(from_project)];
    usual.into_iter().filter_map(|name| Handle::of(&[name])).chain(special).collect()
}
