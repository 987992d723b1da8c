//! What the names of types, attributes and keys say about them.

/// Attributes that identify an element of a list or set, best first.
pub const IDENTITIES: &[&str] = &["name", "key", "id", "device_name"];
pub const IDENTITY_ENDINGS: &[&str] = &["_id", "arn", "_key", "_name"];

/// A set of words. One that ends in `*` stands for all that start so.
pub struct Words(&'static str);

/// Who may do or reach what, and what is encrypted, recorded or protected.
pub const SECURITY: Words = Words(
    "access* acl* admin* allow* anonymous assume* audit* auth* backup* ca capabilities cert* \
     cidr* cipher* cloudtrail cmek cmk compliance* cors credential* crypto* deny denied dnssec \
     egress encrypt* enforce* expir* firewall* flow grant* guardduty hostpath https iam identit* imds* \
     ingress ip ips ipv4 ipv6 jwt keypair keysize keyvault kms ldap log logging login* logs member* mfa \
     nacl nsg oauth* oidc passphrase* password* peering permission* policies policy port ports \
     principal* private privileg* protect* protocol* public* rbac readers retention role* rolebinding \
     root rotation route routes runas* saml sasl scope* seccomp secret* secur* selinux \
     serviceaccount session shield* sign signing sse ssh ssl sso subject* sudo tls token* trust* user \
     username users vault verif* vpn waf* whitelist* writers",
);

/// What runs, and where. These mean security in an attribute or a key, but not in a type or a tag.
pub const RUNTIME: Words = Words(
    "ami args command* debug disable* domain endpoint* hop host hosts insecure header* network* origins preload profile* \
     proxy script* skip subnet* unsafe uri url vpc",
);

/// These mean security in an attribute. In a key they mostly tell whose an object is.
pub const MEMBERSHIP: Words = Words("account* clusterrole* group groups key keys owner*");

/// Names that say nothing without the name above them.
pub const VAGUE: Words = Words(
    "action algorithm arn bucket days destination enabled id ids items level mode name rule source \
     state status target type value values version",
);

/// Shares of one whole.
pub const SHARES: Words = Words("percent* weight*");

/// Keys that go on with the name of a cluster or another object.
pub const NAMED_AFTER_OBJECTS: [&str; 2] = ["kubernetes.io/cluster/", "hidden-link:"];

/// A program's variables. One that was added is judged by its own name.
pub const ENVIRONMENT: Words = Words("env environment");

/// What a resource runs. A pipeline may own it, or an intruder may have swapped it.
pub const CODE: Words = Words("image images taskdefinition");

/// Numbers that autoscalers set.
pub const CAPACITY: Words =
    Words("capacity count desired instances iops nodes replica* size storage throughput workers");

/// Settings that let a service scale an object.
pub const AUTOSCALING: Words = Words("autogrow autoresize autoscal* maxallocated");

/// Maps that describe an object without changing what it does.
pub const METADATA: Words = Words("annotations labels tag tags");

/// Computed values that any write can change.
pub const VOLATILE: Words = Words(
    "checksum date digest etag* fingerprint generation hash last* modif* revision serial sha* \
     status time timestamp update* resourceversion",
);

/// The attributes by which other objects refer to one.
pub const IDENTIFIERS: &[&str] = &["arn", "id", "name", "namespace", "self_link", "uid", "uuid"];

/// Computed values that an object tends to keep for life.
pub const LASTING: Words =
    Words("arn created creation dns domain endpoint fqdn hostname id uid uri url uuid");

/// Values in which every character, or the order, counts.
pub const LITERAL: Words = Words("args command* entrypoint order* priorit* script* version*");

impl Words {
    pub fn is(&self, name: &str) -> bool {
        self.0.split_whitespace().any(|word| word.eq_ignore_ascii_case(name))
    }

    /// Whether one of these is a word of `name`, or two neighbouring words run together.
    pub fn is_in(&self, name: &str) -> bool {
        let single = split(name);
        let pairs = single.windows(2).map(<[String]>::concat);
        let found: Vec<String> = single.iter().cloned().chain(pairs).collect();
        self.0.split_whitespace().any(|word| match word.strip_suffix('*') {
            Some(start) => found.iter().any(|found| found.starts_with(start)),
            None => found.iter().any(|found| found == word),
        })
    }
}

/// The words of a name in snake case, camel case or with any punctuation.
fn split(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether a key means itself, with nothing escaped, in a path and in a comment.
pub fn is_plain_key(key: &str) -> bool {
    (1..=128).contains(&key.len())
        && key.chars().all(|c| c.is_alphanumeric() || " -./:@_".contains(c))
}

/// Fields of the Kubernetes API. In a manifest they are its schema, and tell nothing about a value.
pub const API_FIELDS: [&str; 16] = [
    "annotations",
    "containers",
    "cpu",
    "data",
    "env",
    "image",
    "labels",
    "limits",
    "memory",
    "metadata",
    "name",
    "replicas",
    "requests",
    "resources",
    "spec",
    "template",
];
