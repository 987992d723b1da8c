//! The AWS provider infers a Redshift cluster's type from the nodes that the service lists. Where
//! it lists too few, as moto does, the type differs for ever and each apply resizes the cluster.

use crate::lab_using;
use crate::support::*;

const CONFIG: &str = r#"
variable "nodes" { default = 2 }
resource "aws_redshift_cluster" "main" {
  cluster_identifier           = "main"
  cluster_type                 = "multi-node"
  number_of_nodes              = var.nodes
  node_type                    = "dc2.large"
  master_username              = "owner"
  master_password              = "NotASecret1"
  preferred_maintenance_window = "mon:03:00-mon:03:30"
  skip_final_snapshot          = true
}"#;

fn the_type_stops_differing_and_a_resize_still_carries_it(cli: Cli) {
    let mut lab = lab_using("aws", cli, AWS3);
    let moto = Moto::start(&mut lab);
    lab.write("aws.tf", aws3(&["redshift"])).write("main.tf", CONFIG).direct().apply();
    lab.direct().plan().assert(&["update aws_redshift_cluster.main: cluster_type"]);
    lab.proxied().plan().assert_empty();

    let resize = "update aws_redshift_cluster.main: cluster_type number_of_nodes";
    lab.var("nodes", 4).proxied().plan().assert(&[resize]);
    lab.proxied().apply_saved();
    let clusters = moto.call("redshift", "Action=DescribeClusters&Version=2012-12-01");
    assert!(clusters.contains("<NumberOfNodes>4<"), "{clusters}");
    lab.proxied().plan().assert_empty();
}

#[test]
fn with_terraform() {
    the_type_stops_differing_and_a_resize_still_carries_it(Cli::Terraform);
}

#[test]
fn with_tofu() {
    the_type_stops_differing_and_a_resize_still_carries_it(Cli::Tofu);
}
