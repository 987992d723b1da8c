own "google_cloud_run_client" {
  resource   = ["google_cloud_run_v2_job", "google_cloud_run_v2_service"]
  attributes = [client, client_version]
  reason     = "gcloud signs what it deploys with its name and version."
}

own "google_cloud_run_nonce" {
  resource   = "google_cloud_run_service"
  attributes = [template[0].metadata[0].labels["client.knative.dev/nonce"]]
  reason     = "gcloud labels each revision with a random value."
}
