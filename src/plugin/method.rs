//! The calls that trueplan knows. Every other one is streamed through unread.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    V5,
    V6,
}

impl Protocol {
    pub fn parse(number: &str) -> Option<Self> {
        [Self::V5, Self::V6].into_iter().find(|protocol| protocol.number() == number.trim())
    }

    pub fn number(self) -> &'static str {
        match self {
            Self::V5 => "5",
            Self::V6 => "6",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Schema,
    IdentitySchemas,
    ValidateProvider,
    ValidateResource,
    ValidateData,
    Configure,
    Upgrade,
    Read,
    Plan,
    Apply,
    Import,
    Move,
    ReadData,
    Stop,
    /// go-plugin's request to exit.
    Shutdown,
    /// One of go-plugin's own streams, which are opened on connecting and last until the end.
    Background,
    Other,
}

/// Each method's name in protocols 5 and 6, and the field of its reply that holds diagnostics.
const PROVIDER_METHODS: [(Method, [&str; 2], Option<u32>); 14] = [
    (Method::Plan, ["PlanResourceChange"; 2], Some(4)),
    (Method::Read, ["ReadResource"; 2], Some(2)),
    (Method::Upgrade, ["UpgradeResourceState"; 2], Some(2)),
    (Method::ValidateResource, ["ValidateResourceTypeConfig", "ValidateResourceConfig"], Some(1)),
    (Method::Apply, ["ApplyResourceChange"; 2], Some(3)),
    (Method::Schema, ["GetSchema", "GetProviderSchema"], Some(4)),
    (Method::IdentitySchemas, ["GetResourceIdentitySchemas"; 2], Some(2)),
    (Method::ValidateProvider, ["PrepareProviderConfig", "ValidateProviderConfig"], Some(2)),
    (Method::ValidateData, ["ValidateDataSourceConfig", "ValidateDataResourceConfig"], Some(1)),
    (Method::Configure, ["Configure", "ConfigureProvider"], Some(1)),
    (Method::Import, ["ImportResourceState"; 2], Some(2)),
    (Method::Move, ["MoveResourceState"; 2], Some(2)),
    (Method::ReadData, ["ReadDataSource"; 2], Some(2)),
    (Method::Stop, ["Stop", "StopProvider"], None),
];

const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";

impl Method {
    pub fn of(path: &str) -> Self {
        match path.rsplit_once('/') {
            Some(("/tfplugin5.Provider" | "/tfplugin6.Provider", name)) => {
                let known = PROVIDER_METHODS.iter().find(|(_, names, _)| names.contains(&name));
                known.map_or(Self::Other, |(method, ..)| *method)
            }
            Some(("/plugin.GRPCBroker" | "/plugin.GRPCStdio", _)) => Self::Background,
            _ if path == SHUTDOWN => Self::Shutdown,
            _ => Self::Other,
        }
    }

    /// The path of a call with one request and one reply.
    pub fn path(self, protocol: Protocol) -> String {
        match (PROVIDER_METHODS.iter().find(|(method, ..)| *method == self), protocol) {
            (Some((_, [name, _], _)), Protocol::V5) => format!("/tfplugin5.Provider/{name}"),
            (Some((_, [_, name], _)), Protocol::V6) => format!("/tfplugin6.Provider/{name}"),
            (None, _) => SHUTDOWN.into(),
        }
    }

    pub fn is_unary(self) -> bool {
        !matches!(self, Self::Background | Self::Other)
    }

    pub fn diagnostics_field(self) -> Option<u32> {
        PROVIDER_METHODS.iter().find(|(method, ..)| *method == self)?.2
    }

    /// The field of the request that names a resource type.
    pub fn type_field(self) -> Option<u32> {
        match self {
            Self::ValidateResource | Self::ValidateData | Self::Upgrade | Self::Import => Some(1),
            Self::Read | Self::Plan | Self::Apply | Self::ReadData => Some(1),
            Self::Move => Some(5),
            _ => None,
        }
    }
}
