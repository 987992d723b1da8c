//! The tfplugin messages that the test provider uses. Protocols 5 and 6 agree on all of them but
//! the last fields of an attribute.

use std::collections::BTreeMap;

/// Declares messages whose fields are written `tag name: Type => prost's kind`.
macro_rules! messages {
    ($($name:ident { $($tag:literal $field:ident: $type:ty => ($($kind:tt)*)),* $(,)? })*) => {$(
        #[derive(Clone, PartialEq, prost::Message)]
        pub struct $name {
            $(#[prost($($kind)*, tag = $tag)] pub $field: $type,)*
        }
    )*};
}

messages! {
    Dynamic { 1 msgpack: Vec<u8> => (bytes) }
    RawState { 1 json: Vec<u8> => (bytes) }
    Step { 1 attribute_name: String => (string) }
    Path { 1 steps: Vec<Step> => (message, repeated) }
    Diagnostic { 1 severity: i32 => (int32), 2 summary: String => (string) }

    Schema { 2 block: Option<Block> => (message) }
    Block {
        2 attributes: Vec<Vec<u8>> => (bytes, repeated),
        3 block_types: Vec<NestedBlock> => (message, repeated),
    }
    // An encoded attribute is this, followed by the tail for its protocol.
    Attribute {
        1 name: String => (string),
        2 cty: Vec<u8> => (bytes),
        4 required: bool => (bool),
        5 optional: bool => (bool),
        6 computed: bool => (bool),
        7 sensitive: bool => (bool),
    }
    AttributeTail5 { 10 write_only: bool => (bool) }
    AttributeTail6 { 10 nested_type: Option<Object> => (message), 11 write_only: bool => (bool) }
    NestedBlock {
        1 type_name: String => (string),
        2 block: Option<Block> => (message),
        3 nesting: i32 => (int32),
    }
    Object { 1 attributes: Vec<Vec<u8>> => (bytes, repeated), 3 nesting: i32 => (int32) }
    Parameter { 1 name: String => (string), 2 cty: Vec<u8> => (bytes) }
    Return { 1 cty: Vec<u8> => (bytes) }
    Function {
        1 parameters: Vec<Parameter> => (message, repeated),
        3 result: Option<Return> => (message),
    }
    Capabilities {
        1 plan_destroy: bool => (bool),
        2 get_provider_schema_optional: bool => (bool),
        3 move_resource_state: bool => (bool),
    }
    SchemaResponse {
        1 provider: Option<Schema> => (message),
        2 resources: BTreeMap<String, Schema> => (btree_map = "string, message"),
        3 data_sources: BTreeMap<String, Schema> => (btree_map = "string, message"),
        6 capabilities: Option<Capabilities> => (message),
        7 functions: BTreeMap<String, Function> => (btree_map = "string, message"),
        8 ephemeral_resources: BTreeMap<String, Schema> => (btree_map = "string, message"),
    }

    // Configure, and the validation, reading or opening of anything with a type name.
    ConfigRequest { 1 type_name: String => (string), 2 config: Option<Dynamic> => (message) }
    // Upgrade, Move, ReadDataSource and CallFunction.
    ValueResponse { 1 value: Option<Dynamic> => (message), 3 private: Vec<u8> => (bytes) }
    OpenResponse { 3 result: Option<Dynamic> => (message) }
    CallRequest { 2 arguments: Vec<Dynamic> => (message, repeated) }
    UpgradeRequest { 1 type_name: String => (string), 3 state: Option<RawState> => (message) }
    MoveRequest {
        4 state: Option<RawState> => (message),
        5 type_name: String => (string),
        6 private: Vec<u8> => (bytes),
    }
    ImportRequest { 1 type_name: String => (string), 2 id: String => (string) }
    Imported { 1 type_name: String => (string), 2 state: Option<Dynamic> => (message) }
    ImportResponse { 1 imported: Vec<Imported> => (message, repeated) }

    // Field 999 stands for one that a later protocol adds. The provider sends it back.
    ReadRequest {
        1 type_name: String => (string),
        2 state: Option<Dynamic> => (message),
        3 private: Vec<u8> => (bytes),
        999 future: String => (string),
    }
    ReadResponse {
        1 state: Option<Dynamic> => (message),
        2 diagnostics: Vec<Diagnostic> => (message, repeated),
        3 private: Vec<u8> => (bytes),
        999 future: String => (string),
    }
    // Plan and Apply. For Plan, `planned` is the proposed state.
    ChangeRequest {
        1 type_name: String => (string),
        2 prior: Option<Dynamic> => (message),
        3 planned: Option<Dynamic> => (message),
        4 config: Option<Dynamic> => (message),
        5 private: Vec<u8> => (bytes),
        999 future: String => (string),
    }
    PlanResponse {
        1 planned: Option<Dynamic> => (message),
        2 requires_replace: Vec<Path> => (message, repeated),
        3 private: Vec<u8> => (bytes),
        4 diagnostics: Vec<Diagnostic> => (message, repeated),
        5 legacy_type_system: bool => (bool),
        999 future: String => (string),
    }
    ApplyResponse {
        1 state: Option<Dynamic> => (message),
        2 private: Vec<u8> => (bytes),
        3 diagnostics: Vec<Diagnostic> => (message, repeated),
        4 legacy_type_system: bool => (bool),
        999 future: String => (string),
    }
}
