test "google_router_keepalive: acts" {
  resource = "google_compute_router"
  config   = { bgp = [{ asn = 64600, keepalive_interval = 20 }] }
  prior    = { bgp = [{ asn = 64600, keepalive_interval = 0 }] }
  expect {
    action = "none"
    rules  = ["google_router_keepalive"]
  }
}

test "google_router_keepalive: another interval arrives" {
  resource = "google_compute_router"
  config   = { bgp = [{ asn = 64600, keepalive_interval = 40 }] }
  prior    = { bgp = [{ asn = 64600, keepalive_interval = 0 }] }
  expect {
    action = "update"
    rules  = []
  }
}

test "google_router_keepalive: so does a return to the default" {
  resource = "google_compute_router"
  config   = { bgp = [{ asn = 64600, keepalive_interval = 20 }] }
  prior    = { bgp = [{ asn = 64600, keepalive_interval = 40 }] }
  expect {
    action = "update"
    rules  = []
  }
}
