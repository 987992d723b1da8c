//! `google_compute_instance_group_manager` of Google's provider 1.x, at the point where `RESTART`
//! was renamed: the service answers `REPLACE` for it.

use crate::schema::*;

pub fn instance_group_manager() -> Resource {
    let attributes = vec![
        string("base_instance_name").required().replaces(),
        string("instance_template"),
        string("zone").replaces(),
        string("description").replaces(),
        number("target_size").initially(0),
        string("update_strategy").or("REPLACE"),
        string("fingerprint").read_only().initially("f1"),
    ];
    Resource {
        store: |object| {
            if object["update_strategy"] == "RESTART" {
                object["update_strategy"] = "REPLACE".into();
            }
        },
        ..Resource::new("google_compute_instance_group_manager", attributes)
    }
}
