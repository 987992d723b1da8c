//! CockroachDB Cloud's `cockroach_cluster`.

use serde_json::{Value, json};

use crate::codec::UNKNOWN;
use crate::schema::Nesting::{List, Single};
use crate::schema::*;

pub fn cluster() -> Resource {
    let region = vec![
        string("name").required(),
        boolean("primary").initially(true),
        string("machine_type").computed(),
        number("num_virtual_cpus").computed(),
        number("node_count").stable().initially(0),
        string("sql_dns").read_only().stable().initially("sql.internal"),
    ];
    let limits = ["provisioned_virtual_cpus", "request_unit_limit", "storage_mib_limit"];
    let serverless = vec![
        nested("usage_limits", Single, limits.map(number).into()),
        string("upgrade_type").stable().initially("AUTOMATIC"),
        string("routing_id").read_only().stable().initially("route-1"),
        boolean("with_empty_ip_allowlist").computed(),
    ];
    let backups = vec![
        boolean("enabled").initially(true),
        number("frequency_minutes").initially(60),
        number("retention_days").initially(30),
    ];
    let attributes = vec![
        string("cloud_provider").required(),
        string("plan").stable().initially("STANDARD"),
        string("cockroach_version").stable().initially("v25.2"),
        string("parent_id").stable().initially("root"),
        boolean("delete_protection").stable().initially(false),
        strings("labels", "map"),
        string("full_version").read_only().initially("v25.2.1"),
        string("operation_status").read_only().initially("UNSPECIFIED"),
        string("state").read_only().initially("CREATED"),
        string("upgrade_status").read_only().initially("FINALIZED"),
        nested("regions", List, region).required(),
        nested("serverless", Single, serverless),
        nested("backup_config", Single, backups)
            .initially(json!({ "enabled": true, "frequency_minutes": 60, "retention_days": 30 })),
    ];
    Resource { serve, ..Resource::new("cockroach_cluster", attributes) }
}

/// The provider sends a retention that the plan knows, unless the configuration only repeats the
/// live one. The service takes it once.
fn serve(Request { live, config, planned }: &Request, _: &mut Value) -> Result<(), String> {
    let [old, configured, wanted] =
        [live, config, planned].map(|object| &object["backup_config"]["retention_days"]);
    let sent = !wanted.is_null() && wanted != UNKNOWN && configured != old;
    if sent && !live.is_null() {
        return Err("The backup retention can be set only once".into());
    }
    Ok(())
}
