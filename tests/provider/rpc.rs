//! The calls of the `Provider` service.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use prost::Message;
use serde_json::{Value, json};

use crate::codec::{decode, encode};
use crate::messages::*;
use crate::schema::{self, Resource, conform, describe, number, object_type, string, strings};
use crate::switches::Switches;
use crate::world::World;
use crate::{apply, plan};

pub struct Provider {
    pub protocol: u8,
    resources: Vec<Resource>,
    world: World,
    config: OnceLock<Value>,
    stopped: OnceLock<()>,
}

fn provider_config() -> Vec<schema::Attribute> {
    vec![string("region"), string("api_key").sensitive(), strings("default_tags", "map")]
}

/// The data source `test_thing`.
fn lookup() -> Vec<schema::Attribute> {
    vec![string("name").required(), number("size").read_only()]
}

/// The ephemeral resource `test_token`.
fn token() -> Vec<schema::Attribute> {
    vec![string("seed").required(), string("value").read_only()]
}

impl Provider {
    pub fn new(protocol: u8, resources: Vec<Resource>, world: World) -> Self {
        Self { protocol, resources, world, config: OnceLock::new(), stopped: OnceLock::new() }
    }

    /// Answers one call, or `None` for a method that the protocol lacks.
    pub async fn call(&self, method: &str, request: &[u8]) -> Option<Vec<u8>> {
        let rpc = match (self.protocol, method) {
            (5, "GetSchema") => "GetProviderSchema",
            (5, "PrepareProviderConfig") => "ValidateProviderConfig",
            (5, "ValidateResourceTypeConfig") => "ValidateResourceConfig",
            (5, "ValidateDataSourceConfig") => "ValidateDataResourceConfig",
            (5, "Configure") => "ConfigureProvider",
            (5, "Stop") => "StopProvider",
            (5, "GetProviderSchema" | "ConfigureProvider" | "StopProvider") => return None,
            _ => method,
        };
        let (call, switches) = self.inspect(rpc, request);
        self.world.record(rpc, call.clone());
        switches.crash_if_asked(rpc);
        let response = match rpc {
            "GetProviderSchema" => self.schema(&switches).encode_to_vec(),
            "ConfigureProvider" => {
                let config = decode(
                    &object_type(&provider_config()),
                    &parse::<ConfigRequest>(request).config,
                );
                self.config.set(config).expect("configured twice");
                vec![]
            }
            "StopProvider" => {
                _ = self.stopped.set(());
                vec![]
            }
            "ReadResource" => self.read(parse(request), &switches).encode_to_vec(),
            "PlanResourceChange" => self.plan(parse(request), &call, &switches).encode_to_vec(),
            "ApplyResourceChange" => self.apply(parse(request), &call, &switches).encode_to_vec(),
            _ => self.minor(rpc, request)?,
        };
        if switches.hang_in.as_deref() == Some(rpc) {
            self.world.record("hanging", call);
            while self.stopped.get().is_none() && self.world.switches().hang_in.is_some() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
        Some(response)
    }

    /// What is recorded of a call, and the switches that apply to it.
    fn inspect(&self, rpc: &str, request: &[u8]) -> (Value, Switches) {
        let call = match rpc {
            "PlanResourceChange" | "ApplyResourceChange" => {
                let request: ChangeRequest = parse(request);
                let cty = self.resource(&request.type_name).cty();
                json!({
                    "prior": decode(&cty, &request.prior),
                    "config": decode(&cty, &request.config),
                    "planned": decode(&cty, &request.planned),
                    "private": String::from_utf8_lossy(&request.private),
                })
            }
            "ReadResource" => {
                let request: ReadRequest = parse(request);
                let prior = decode(&self.resource(&request.type_name).cty(), &request.state);
                json!({ "prior": prior, "private": String::from_utf8_lossy(&request.private) })
            }
            _ => json!({}),
        };
        let object = if call["config"].is_null() { &call["prior"] } else { &call["config"] };
        let switches = self.world.switches().about(&object["name"]);
        (call, switches)
    }

    fn resource(&self, name: &str) -> &Resource {
        self.resources.iter().find(|resource| resource.name == name).unwrap()
    }

    fn configured(&self) -> &Value {
        self.config.get().expect("called before ConfigureProvider")
    }

    fn schema(&self, switches: &Switches) -> SchemaResponse {
        let describe = |attributes: &[schema::Attribute]| describe(attributes, self.protocol);
        let text = br#""string""#.to_vec();
        let shout = Function {
            parameters: vec![Parameter { name: "text".into(), cty: text.clone() }],
            result: Some(Return { cty: text }),
        };
        let resources = self.resources.iter();
        SchemaResponse {
            provider: Some(describe(&provider_config())),
            resources: resources.map(|r| (r.name.into(), describe(&r.attributes))).collect(),
            data_sources: [("test_thing".into(), describe(&lookup()))].into(),
            ephemeral_resources: [("test_token".into(), describe(&token()))].into(),
            functions: [("shout".into(), shout)].into(),
            capabilities: Some(Capabilities {
                plan_destroy: !switches.sdk,
                get_provider_schema_optional: true,
                move_resource_state: true,
            }),
        }
    }

    fn read(&self, request: ReadRequest, switches: &Switches) -> ReadResponse {
        let provider = self.configured();
        let resource = self.resource(&request.type_name);
        let mut object = self.world.load(&decode(&resource.cty(), &request.state)["id"]);
        if !object.is_null() {
            (resource.read)(provider, &mut object);
            conform(&resource.attributes, &mut object);
        }
        ReadResponse {
            state: encode(&resource.cty(), &object),
            diagnostics: errors(private(&request.private, switches).err()),
            private: request.private,
            future: request.future,
        }
    }

    fn plan(&self, request: ChangeRequest, call: &Value, switches: &Switches) -> PlanResponse {
        let provider = self.configured();
        assert!(!(switches.sdk && call["planned"].is_null()), "asked to plan a destroy");
        let resource = self.resource(&request.type_name);
        let values = ["prior", "config", "planned"].map(|name| &call[name]);
        let (planned, forcing) = plan::plan(resource, values, provider, switches.sdk);
        let path = |name: &str| Path { steps: vec![Step { attribute_name: name.into() }] };
        let private = private(&request.private, switches);
        PlanResponse {
            planned: encode(&resource.cty(), &planned),
            requires_replace: forcing.into_iter().map(path).collect(),
            private: private.as_ref().map(|keys| seal(keys, switches)).unwrap_or_default(),
            diagnostics: errors(private.err()),
            legacy_type_system: switches.sdk,
            future: request.future,
        }
    }

    fn apply(&self, request: ChangeRequest, call: &Value, switches: &Switches) -> ApplyResponse {
        let resource = self.resource(&request.type_name);
        let values = ["prior", "config", "planned"].map(|name| &call[name]);
        let region = &self.configured()["region"];
        let mut keys = private(&request.private, switches);
        let (state, error) = match &mut keys {
            Ok(keys) => {
                keys.insert(OWN_KEY.into(), BASE64_STANDARD.encode("true"));
                apply::apply(resource, values, &self.world, switches, region)
            }
            Err(error) => (call["prior"].clone(), Some(error.clone())),
        };
        ApplyResponse {
            state: encode(&resource.cty(), &state),
            private: seal(&keys.unwrap_or_default(), switches),
            diagnostics: errors(error),
            legacy_type_system: switches.sdk,
            future: request.future,
        }
    }

    fn minor(&self, rpc: &str, request: &[u8]) -> Option<Vec<u8>> {
        let stored = |type_name: &str, mut object: Value| {
            let resource = self.resource(type_name);
            conform(&resource.attributes, &mut object);
            encode(&resource.cty(), &object)
        };
        let raw = |state: Option<RawState>| crate::codec::parse(&state.unwrap().json);
        let only = |value| ValueResponse { value, private: vec![] }.encode_to_vec();
        Some(match rpc {
            "UpgradeResourceState" => {
                let UpgradeRequest { type_name, state } = parse(request);
                only(stored(&type_name, raw(state)))
            }
            "MoveResourceState" => {
                let MoveRequest { type_name, state, private } = parse(request);
                ValueResponse { value: stored(&type_name, raw(state)), private }.encode_to_vec()
            }
            "ImportResourceState" => {
                let ImportRequest { type_name, id } = parse(request);
                let state = stored(&type_name, json!({ "id": id }));
                ImportResponse { imported: vec![Imported { type_name, state }] }.encode_to_vec()
            }
            "ReadDataSource" => {
                let cty = object_type(&lookup());
                let config = decode(&cty, &parse::<ConfigRequest>(request).config);
                only(encode(&cty, &self.world.load(&config["name"])))
            }
            "OpenEphemeralResource" => {
                let cty = object_type(&token());
                let mut result = decode(&cty, &parse::<ConfigRequest>(request).config);
                result["value"] = json!(format!("token-{}", result["seed"].as_str().unwrap()));
                OpenResponse { result: encode(&cty, &result) }.encode_to_vec()
            }
            "CallFunction" => {
                let cty = json!("string");
                let text = decode(&cty, &parse::<CallRequest>(request).arguments.pop());
                only(encode(&cty, &json!(text.as_str().unwrap().to_uppercase())))
            }
            "CloseEphemeralResource" | "GetResourceIdentitySchemas" => vec![],
            _ if rpc.starts_with("Validate") => vec![],
            _ => return None,
        })
    }
}

fn parse<M: Message + Default>(request: &[u8]) -> M {
    M::decode(request).unwrap()
}

fn errors(summary: Option<String>) -> Vec<Diagnostic> {
    summary.into_iter().map(|summary| Diagnostic { severity: 1, summary }).collect()
}

/// The private key that every apply sets.
const OWN_KEY: &str = "applied";

/// Private data is a JSON map whose values are the base64 of JSON.
fn private(blob: &[u8], switches: &Switches) -> Result<BTreeMap<String, String>, String> {
    if blob.is_empty() {
        return Ok(BTreeMap::new());
    }
    let holds_json = |text: &String| {
        BASE64_STANDARD
            .decode(text)
            .is_ok_and(|json| serde_json::from_slice::<Value>(&json).is_ok())
    };
    match serde_json::from_slice::<Option<BTreeMap<_, _>>>(blob).map(Option::unwrap_or_default) {
        Ok(mut keys) if !switches.no_private && (switches.sdk || keys.values().all(holds_json)) => {
            keys.retain(|key, _| !switches.sdk || key == OWN_KEY);
            Ok(keys)
        }
        _ => Err("The private state cannot be decoded".into()),
    }
}

fn seal(keys: &BTreeMap<String, String>, switches: &Switches) -> Vec<u8> {
    match keys.is_empty() || switches.no_private {
        true if switches.sdk => b"null".into(),
        true => vec![],
        false => serde_json::to_vec(keys).unwrap(),
    }
}
