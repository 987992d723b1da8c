# The provider reads a missing interval as 0, and leaves a 0 out of what it sends.
equivalent "google_router_keepalive" {
  resource   = "google_compute_router"
  attributes = [bgp[0].keepalive_interval]
  values     = [[0, 20]]
  reason     = "A router that reports no keepalive interval uses the default of 20 seconds."
}
